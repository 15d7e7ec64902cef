"""Single frames, each of its own piece of product."""

from dataclasses import replace
from typing import Literal

import numpy as np

from inspector.simulator.flaws import DEFECTS, MAX_CONTRAST, SURFACE_DEFECTS, Mark, random_flaw
from inspector.simulator.legend import FRAMES_PER_LEGEND, print_legend
from inspector.simulator.look import Look, Size, grey_of
from inspector.simulator.render import Sample, render
from inspector.simulator.stage import Stage


def sample(
    seed: int,
    defect: str | None = None,
    *,
    contrast: float = 40,
    size: Size = (640, 480),
    product: Literal["cable", "surface"] = "cable",
    look: Look | None = None,
    gain: float = 1,
    show_legend: bool | None = None,
) -> Sample:
    """One frame: good, or with one defect of a kind from `DEFECTS`.

    `contrast` is a mark's difference in grey levels from what it covers, before noise and gain. A
    fault of the outline has that of the cable against the backdrop. Without a `look` one is drawn
    from the seed. With one seed and look, good and defective frames differ only by the defect.

    A look's legend shows in about one frame of five, or as `show_legend` says, and its metre
    count is the seed. Unless the cable twists, a pinhole there lies between two of its words.
    """
    _check_request(defect, contrast, product)
    look = look or _random_look(seed, size, defect, contrast, product)
    look = replace(look, gain=gain * look.gain)
    if show_legend and not look.legend:
        raise ValueError("show_legend needs a look that has a legend")
    rng, flaw_rng, legend_rng = np.random.default_rng(seed).spawn(3)
    stage = Stage.random(rng, look, size, is_cable=product == "cable")

    legends, spaces = [], []
    if show_legend is None:
        show_legend = legend_rng.random() < 1 / FRAMES_PER_LEGEND
    if look.legend and show_legend:
        legend = print_legend(look, seed % 100_000, stage.length)
        # One space is always in view; the ends may run out of the frame.
        start = int(legend_rng.uniform(0.2, 0.8) * stage.length - legend_rng.choice(legend.spaces))
        legends.append(replace(legend, start=start))
        spaces = [start + x for x in legend.spaces if 10 <= start + x < stage.length - 10]

    flaws = []
    if defect:
        flaw = random_flaw(flaw_rng, defect, contrast, stage.product_width, stage.length)
        if defect == "pinhole" and spaces and not look.twist_px and isinstance(flaw, Mark):
            flaw = replace(flaw, top=-len(flaw.opacity) // 2)
            start = int(flaw_rng.choice(spaces)) - flaw.length // 2
        else:
            start = round(flaw_rng.uniform(0.02, 0.98) * (stage.length - flaw.length))
        flaws.append(replace(flaw, start=start))
    return render(rng, stage, flaws, legends, dimming=rng.random())


def _check_request(defect: str | None, contrast: float, product: str) -> None:
    kinds = {"cable": DEFECTS, "surface": SURFACE_DEFECTS}.get(product)
    if kinds is None:
        raise ValueError(f"product must be cable or surface, not {product!r}")
    if defect is not None and defect not in kinds:
        raise ValueError(f"a {product} has no defect {defect!r}; choose from {', '.join(kinds)}")
    if not 0 < contrast <= MAX_CONTRAST:
        raise ValueError(f"contrast must be above 0 and at most {MAX_CONTRAST}, not {contrast}")


def _random_look(seed: int, size: Size, defect: str | None, contrast: float, product: str) -> Look:
    # A black surface with no backdrop beside it cannot be told from a lamp that is off.
    darkest = 50.0 if product == "surface" else 0.0
    if defect == "die_line":
        # It is dark, so the jacket needs that much grey to lose in its dimmest place.
        darkest = max(darkest, min(2.3 * contrast, 230))
    while grey_of((look := Look.random(seed, size)).jacket) < darkest:
        seed += 2**32
    return look.within_spec(float(grey_of(look.jacket))) if product == "surface" else look
