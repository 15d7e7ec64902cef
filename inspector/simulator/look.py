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
    twist_px: float | None = None
    """The length in which the stripe and the legend roll once round the cable."""
    water: float = 0
    """The mean number of drops on the cable in one frame."""
    gloss: float = 0
    """The share of the highlight that comes and goes within a few diameters; it wanders too."""
    soft_edge: float = 0
    """The share of the diameter over which the lower rim fades into the backdrop."""
    shadow: float = 0
    """The share of light that the backdrop loses right below the cable."""
    twin_gap_px: float | None = None
    """The space to a second cable beside the first; 0 makes a zipcord."""
    strands: int = 0
    braided: bool = False
    """Whether as many strands again run the other way round."""
    defocus_px: float = 0
    """The standard deviation of the lens's blur."""
    exposure: float = 1
    """Multiplies the light, and leaves the noise as it is."""
    gain: float = 1
    """Multiplies the light and the noise."""

    @property
    def span_px(self) -> float:
        """Across all the cables."""
        second = 0 if self.twin_gap_px is None else self.twin_gap_px + self.diameter_px
        return self.diameter_px + second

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
                break
        gloss, soft_edge, shadow, defocus_px = rng.random(4) * (rng.random(4) < 0.3)
        return replace(
            look,
            gloss=0.4 * gloss,
            soft_edge=0.12 * soft_edge,
            shadow=0.3 * shadow,
            defocus_px=0.8 * defocus_px,
        ).within_spec(float(max(grey_of(look.jacket), grey_of(look.backdrop))))

    def within_spec(self, brightest: float) -> "Look":
        """With no more noise than a line that is fit to inspect has, for its brightest grey."""
        return replace(self, noise=min(self.noise, brightest / 12))

    def lit(
        self, colour: Floats, across: Floats, gloss: Floats | float = 1, sway: Floats | float = 0
    ) -> Floats:
        """The planes of a surface of this colour at `across`, which runs from -1 to 1."""
        shade = 1 - self.shading * (1 - np.sqrt(1 - across * across))
        distance = ((across - self.highlight_at) / self.highlight_width - sway) ** 2
        # Capped, as exponentials that underflow are many times slower.
        shine = self.highlight * gloss * np.exp(-0.5 * np.minimum(distance, 40))
        return np.asarray(colour * (shade * (1 - shine)) + 255 * shine, np.float32)

    def _stands_out(self) -> bool:
        body = grey_of(self.lit(as_planes(self.jacket, 1), np.linspace(-1, 1, 65, dtype="f4")))
        backdrop = grey_of(self.backdrop)
        return bool(max(body.min() - backdrop, backdrop - body.max()) >= _LEAST_BACKDROP_CONTRAST)


def as_planes(colour: Colour, dimensions: int = 2) -> Floats:
    """A colour shaped to broadcast against three planes."""
    return np.array(colour, np.float32).reshape(3, *[1] * dimensions)


def _random_colour(rng: np.random.Generator, value: float, saturation: float) -> Colour:
    saturation = rng.uniform(0, saturation) if rng.random() < 0.7 else 0
    red, green, blue = colorsys.hsv_to_rgb(rng.random(), saturation, value)
    return round(blue), round(green), round(red)
