"""An empty backdrop looks like a plain surface, so remember which cameras watch a cable."""

from collections.abc import Callable, Iterable, Mapping

from inspector.detection.settings import View
from inspector.messages import Result

NO_CABLE = (
    "no product in view: this camera has seen a cable, and the frame shows none "
    '(for a flat product, set product = "surface")'
)


class CableMemory:
    """For one thread, which shows it each camera's results in frame order."""

    def __init__(self, views: Mapping[str, View], remembered: Iterable[str]) -> None:
        self.view_at: Callable[[str, float], View] = lambda camera, _: views[camera]
        """A camera's view at a capture time. Replace it where views can be reloaded."""
        self.cameras = views.keys() & remembered
        """Those that have seen a cable with `product = "auto"`."""

    def review(self, result: Result) -> Result:
        if self.view_at(result.camera, result.captured_at.timestamp()).product != "auto":
            return result
        if result.product == "cable":
            self.cameras.add(result.camera)
        elif result.product == "surface" and result.camera in self.cameras and not result.recipe:
            # With a recipe, a surface is what somebody asked for.
            return result.withdrawn(NO_CABLE)
        return result
