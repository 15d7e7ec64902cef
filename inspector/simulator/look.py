"""The conditions that stay the same on one production line."""

import colorsys
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Colour = tuple[int, int, int]
"""Blue, green, red."""
Size = tuple[int, int]
"""Width, height."""

_LEAST_BACKDROP_CONTRAST = 45


def grey_of(planes: Floats | Colour) -> Floats:
    """The luma that OpenCV computes, of blue, green and red along the first axis."""
    blue, green, red = planes
    return np.asarray(0.114 * blue + 0.587 * green + 0.299 * red, np.float32)


@dataclass(frozen=True)
class Look:
    """A blue cable under mild conditions, unless told otherwise."""

    jacket: Colour = (215, 135, 80)
    backdrop: Colour = (32, 22, 28)
    diameter_px: float = 120
    upright: bool = False
    shading: float = 0.35
    """The share of light lost at the cable's rim."""
    highlight: float = 0.2
    """How far the highlight goes towards white."""
    highlight_at: float = -0.3
    """Across the cable, from -1 to 1."""
    highlight_width: float = 0.2
    """A standard deviation, in radii."""
    edge_blur_px: float = 1.5
    grain: float = 0.8
    """The standard deviation of the jacket's own fine texture, in grey levels."""
    wander_px: float = 8
    """The most that the cable curves away from a straight line."""
    tilt_degrees: float = 1
    """The most that it leans."""
    uneven_light: float = 0.08
    """The share of light lost in the dimmest corner."""
    light_drift: float = 0.03
    """The most light that is lost from one frame to another."""
    dust: int = 6
    """Specks and fibres on the backdrop."""
    noise: float = 2
    """The standard deviation of Gaussian noise, in grey levels."""
    colour_noise: bool = False
    """Whether each channel has noise of its own."""
    impulses: float = 0
    """The share of pixels turned black or white."""
    jpeg_quality: int | None = None
    dark_border_px: int = 0
    """Dark rows at the top or the bottom of the picture, as some cameras deliver."""
    stripe: Colour | None = None
    stripe_at: float = 0.5
    """Across the cable, from -1 to 1."""
    legend: str | None = None
    """Words printed now and then along the cable; a metre count follows them."""

    @classmethod
    def random(cls, seed: int, size: Size = (640, 480)) -> "Look":
        """Any line, easy or hard, whose cable fits frames of `size`. No stripe and no legend."""
        rng = np.random.default_rng([seed, *b"look"])
        upright = bool(rng.random() < 0.5)
        widest = min(size) / 2
        look = cls(
            jacket=_random_colour(rng, rng.uniform(15, 245), saturation=0.85),
            diameter_px=float(np.geomspace(min(40, widest), widest, 100)[rng.integers(100)]),
            upright=upright,
            highlight_at=rng.uniform(-0.55, 0.55),
            highlight_width=rng.uniform(0.08, 0.3),
            edge_blur_px=rng.uniform(1, 4),
            grain=rng.uniform(0, 2),
            wander_px=rng.uniform(0, 0.05) * min(size),
            tilt_degrees=rng.uniform(0, 8),
            uneven_light=rng.uniform(0, 0.3),
            light_drift=rng.uniform(0, 0.15),
            dust=int(rng.integers(40)),
            noise=rng.uniform(0.5, 12),
            colour_noise=bool(rng.random() < 0.5),
            impulses=rng.uniform(0, 0.05) if rng.random() < 0.4 else 0,
            jpeg_quality=int(rng.integers(55, 96)) if rng.random() < 0.3 else None,
            dark_border_px=int(rng.integers(1, 3)) if rng.random() < 0.25 else 0,
        )
        while True:
            look = replace(
                look,
                backdrop=_random_colour(rng, rng.uniform(5, 245), saturation=0.3),
                shading=rng.uniform(0.1, 0.6),
                highlight=rng.uniform(0.05, 0.5) if rng.random() < 0.8 else 0,
            )
            if look._stands_out():
                return look

    def cross_section(self, across: Floats, gloss: Floats | float = 1.0) -> Floats:
        """The sound jacket's colour planes at `across`, which runs from -1 to 1, rim to rim."""
        across = np.clip(across, -1, 1)
        colour = as_planes(self.jacket, across.ndim)
        if self.stripe:
            on_stripe = np.clip((0.14 - np.abs(across - self.stripe_at)) * 40, 0, 1)
            colour = colour + (as_planes(self.stripe, across.ndim) - colour) * on_stripe
        shade = 1 - self.shading * (1 - np.sqrt(1 - across * across))
        # Capped, as exponentials that underflow are many times slower.
        distance = np.minimum(((across - self.highlight_at) / self.highlight_width) ** 2, 40)
        shine = self.highlight * gloss * np.exp(-0.5 * distance)
        return np.asarray(colour * (shade * (1 - shine)) + 255 * shine, np.float32)

    def _stands_out(self) -> bool:
        body = grey_of(self.cross_section(np.linspace(-1, 1, 65, dtype=np.float32)))
        backdrop = grey_of(self.backdrop)
        return bool(max(body.min() - backdrop, backdrop - body.max()) >= _LEAST_BACKDROP_CONTRAST)


def as_planes(colour: Colour, dimensions: int = 2) -> Floats:
    """A colour shaped to broadcast against three planes."""
    return np.array(colour, np.float32).reshape(3, *[1] * dimensions)


def _random_colour(rng: np.random.Generator, value: float, saturation: float) -> Colour:
    saturation = rng.uniform(0, saturation) if rng.random() < 0.7 else 0
    red, green, blue = colorsys.hsv_to_rgb(rng.random(), saturation, value)
    return round(blue), round(green), round(red)
