"""The line's pieces on a real store, fed with inspections made from known defects."""

from inspector.config import Settings
from inspector.detection.result import Inspection, Region, Verdict
from inspector.line.gaps import GapTracker
from inspector.line.line import Line
from inspector.messages import Result
from inspector.store.database import Batch, Store
from inspector.store.reading import current_reel, read_reel

T0 = 1_700_000_000.0
SIZE = 400, 200


def showing(*boxes, count=None, diameter_px=None):
    regions = tuple(
        Region(box, box[2] * box[3], 2.0, box[2], box[3], 50, "spot", ()) for box in boxes
    )
    return Inspection(
        Verdict.DEFECT if boxes else Verdict.PASS,
        score=2.0 if boxes else 0.2,
        regions=regions,
        region_count=count or len(boxes),
        diameter_px=diameter_px,
        diameters_px=(diameter_px,) if diameter_px else (),
    )


def view_of(defects, left_px, width=SIZE[0]):
    """Defects are (start, end) or (start, end, y) in pixels along the product."""
    boxes = []
    for start, end, *y in defects:
        first, last = max(0, round(start - left_px)), min(width, round(end - left_px))
        if last > first:
            boxes.append((first, y[0] if y else 90, last - first, 10))
    return showing(*boxes)


class Rig:
    """1 mm per pixel, unless told otherwise."""

    sensitivity = 1

    def __init__(self, folder, cameras=None, **line):
        tables = {
            name: {"kind": "simulator", **own} for name, own in (cameras or {"top": {}}).items()
        }
        self.settings = Settings(state_dir=folder, cameras=tables, line={"mm_per_px": 1, **line})
        self.store = Store(folder)
        self.alerts, self.messages, self.now = [], [], T0
        self.restart()

    def restart(self):
        """As after a kill: only what was committed is left."""
        self._batch, self.gaps = Batch(), GapTracker("line1", [])
        self.line = Line(self.settings, self.store, self.gaps, self.now)
        self.log = self.line.positions

    def show(self, inspection, camera="top", at=None, lost=0, size=SIZE):
        self.now = self.now + 0.1 if at is None else at
        names = {"station": "line1", "camera": camera, "frame": "f", "algorithm": "fcm"}
        inspection = inspection.held_to(self.settings.detector(camera).diameter)
        result = Result.of(
            inspection, captured_at=self.now, latency_s=0, sensitivity=self.sensitivity, **names
        )
        result, alerts = self.line.review(result, inspection, size, lost, self.now)
        self.alerts += alerts
        self._batch.results.append(result)
        self._batch.messages += alerts
        return result

    def note_outage(self, camera, cause, since):
        self.gaps.begin(camera, cause, "it is down", since)

    def commit(self, now=None, **options):
        self.line.settle(now or self.now, **options)
        changes, messages, _ = self.line.drain()
        self._batch.line = changes
        self.store.record(self._batch)
        self._batch = Batch()
        self.messages += messages

    def said(self, level):
        return [each for each in self.messages if each.last_level == level]

    def record(self, reel=None):
        self.commit()
        return read_reel(self.settings.state_dir, reel or current_reel(self.settings.state_dir))
