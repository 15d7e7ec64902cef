const LIVE_EVERY_MS = 250;
const HISTORY_EVERY_MS = 1500;
const PATIENCE_MS = 3000;

const cameras = document.getElementById("cameras");
const health = document.getElementById("health");
const history = document.getElementById("history");
let answeredAt = Date.now();

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setBanner(panel, { tone, headline, detail }) {
  panel.dataset.tone = tone;
  panel.querySelector(".banner").className = `banner ${tone}`;
  setText(panel.querySelector(".headline"), headline);
  setText(panel.querySelector(".detail"), detail);
}

function showLive(text) {
  const live = JSON.parse(text);
  while (cameras.children.length > live.cameras.length) cameras.lastElementChild.remove();
  live.cameras.forEach((camera, index) => {
    if (!cameras.children[index]) {
      cameras.append(document.getElementById("camera").content.cloneNode(true));
    }
    const panel = cameras.children[index];
    const picture = panel.querySelector("img");
    setBanner(panel, camera);
    setText(panel.querySelector(".name"), camera.name);
    setText(panel.querySelector(".caption"), camera.caption);
    picture.hidden = !camera.picture;
    if (camera.picture && picture.src !== camera.picture) picture.src = camera.picture;
  });
  health.className = live.problems.length ? "warning" : "calm";
  setText(health, live.problems.join(" ") || "Cameras and alerts are working.");
  answeredAt = Date.now();
}

function showLost() {
  const detail = `No answer since ${new Date(answeredAt).toLocaleTimeString()}`;
  for (const panel of cameras.children) {
    setBanner(panel, { tone: "warning", headline: "No connection", detail });
  }
  health.className = "warning";
  setText(health, "The inspector does not answer. The product may be passing uninspected.");
}

function showHistory(html) {
  const parsed = document.createElement("template");
  parsed.innerHTML = html; // The daemon has escaped all text in it.
  const parts = [...parsed.content.children];
  while (history.children.length > parts.length) history.lastElementChild.remove();
  parts.forEach((part, index) => {
    const shown = history.children[index];
    if (!shown) history.append(part);
    else if (!shown.isEqualNode(part)) shown.replaceWith(part);
  });
  history.classList.remove("outdated");
}

async function poll(path, everyMs, show, showFailure) {
  // Without the credentials that the page's own address may hold: fetch refuses those.
  const address = new URL(path, location.origin + location.pathname);
  for (;;) {
    if (!document.hidden) {
      try {
        const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
        if (!response.ok) throw new Error(response.statusText);
        show(await response.text());
      } catch {
        showFailure();
      }
    }
    await new Promise((resume) => setTimeout(resume, everyMs));
  }
}

// A tablet that wakes must not show the verdict that it fell asleep with.
function distrustOldAnswer() {
  if (Date.now() - answeredAt > PATIENCE_MS) showLost();
}
document.addEventListener("visibilitychange", distrustOldAnswer);
setInterval(distrustOldAnswer, LIVE_EVERY_MS);

poll("live", LIVE_EVERY_MS, showLive, showLost);
poll("history", HISTORY_EVERY_MS, showHistory, () => history.classList.add("outdated"));
