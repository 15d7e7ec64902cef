import signal

import pytest

from tests.support.line import write_frame
from tests.support.programs import require

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=20_000)

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"


@pytest.fixture
def page():
    executable = require("chromium")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        browser = driver.chromium.launch(executable_path=executable, args=flags)
        yield browser.new_page(viewport={"width": 1280, "height": 900})
        browser.close()


def test_the_page_follows_a_shift(tmp_path, page, daemon, mosquitto, frames):
    """Leaves a screenshot of each state in `tmp_path`."""

    def shows(headline):
        expect(page.locator(".headline")).to_have_text(headline)
        page.screenshot(path=tmp_path / f"{headline}.png")

    daemon.settings += [
        'station = "<i>line"',
        "line = {mm_per_px = 0.1, advance_mm = 40}",
        "cameras.top.settle_s = 0.1",
        "http.stale_s = 60",
    ]
    mosquitto.start()
    daemon.start(mosquitto.port, top=("folder", "frames"))
    address, asked, errors = f"http://127.0.0.1:{daemon.http_port}/", [], []
    page.on("request", lambda request: asked.append(request))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(address)
    shows("No frame yet")

    write_frame(frames / "1.png")
    expect(page.locator(".camera img")).to_have_js_property("naturalWidth", 640)
    shows("Pass")
    expect(page.locator("#health")).to_have_text("Cameras and alerts are working.")
    assert not errors

    daemon.process.send_signal(signal.SIGSTOP)
    shows("No connection")
    daemon.process.send_signal(signal.SIGCONT)
    shows("Pass")

    write_frame(frames / "<i>2.png", defective=True)
    expect(page.locator("#defects")).to_contain_text("frame <i>2.png")
    shows("Defect")
    expect(page.locator("#reel svg")).to_contain_text("Defect (1)")
    expect(page.locator("i")).to_have_count(0)
    picture = page.request.get(address + page.locator("#defects a").first.get_attribute("href"))
    assert picture.body().startswith(b"\xff\xd8")

    mosquitto.close()
    frames.rename(tmp_path / "unplugged")
    expect(page.locator("#health")).to_contain_text("Alerts are not reaching the plant")
    shows("Camera down")

    daemon.close()
    shows("No connection")
    restarted = type(daemon)(tmp_path)
    restarted.http_port, restarted.settings = daemon.http_port, daemon.settings
    try:
        restarted.start(mosquitto.port, top=("folder", "frames"))
        page.set_viewport_size({"width": 768, "height": 1024})
        page.reload()
        expect(page.locator("#defects img")).to_have_js_property("naturalWidth", 160)
        assert page.evaluate("document.documentElement.scrollWidth") <= 768
        page.screenshot(path=tmp_path / "Tablet.png")
        page.get_by_role("link", name="Report").click()
        expect(page.locator("body")).to_contain_text("The reel is still running")
    finally:
        restarted.close()
    assert all(each.method == "GET" and each.url.startswith((address, "data:")) for each in asked)
