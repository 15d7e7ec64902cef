"""An empty backdrop looks like a plain surface, so remember which cameras watch a cable."""

from collections.abc import Iterable, Mapping

from inspector.detection.settings import View
from inspector.messages import Result

NO_CABLE = (
    "no product in view: this camera has seen a cable, and the frame shows none "
    '(for a flat product, set product = "surface")'
)


class CableMemory:
    """For one thread, which shows it each camera's results in frame order."""

    def __init__(self, views: Mapping[str, View], remembered: Iterable[str]) -> None:
        self._automatic = {camera for camera, view in views.items() if view.product == "auto"}
        self.cameras = self._automatic.intersection(remembered)
        """Those with `product = "auto"` that have seen a cable."""

    def review(self, result: Result) -> Result:
        if result.product == "cable" and result.camera in self._automatic:
            self.cameras.add(result.camera)
        elif result.product == "surface" and result.camera in self.cameras:
            return result.withdrawn(NO_CABLE)
        return result
