"""HTML from templates. Reports are self-contained: no scripts, and nothing fetched."""

from base64 import b64encode

import cv2
from jinja2 import Environment, PackageLoader, StrictUndefined

from inspector.detection.result import Image

_LONGEST_SIDE_PX = 1000

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def embedded(picture: Image) -> str:
    """An 8-bit picture as a `data:` address of bounded size."""
    height, width = picture.shape[:2]
    scale = _LONGEST_SIDE_PX / max(height, width)
    if scale < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return f"data:image/jpeg;base64,{b64encode(jpeg.tobytes()).decode()}"
