"""The line's pieces on a real store, fed with inspections made from known defects."""

from inspector.config import Settings
from inspector.detection.result import Inspection, Region, Verdict
from inspector.line.follower import Follower
from inspector.line.ledger import Ledger
from inspector.messages import Result
from inspector.store.batch import Batch
from inspector.store.database import Store
from inspector.store.reels import current_reel, read_reel

T0 = 1_800_000_000.0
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

    def __init__(self, folder, cameras=None, **line):
        tables = {
            name: {"kind": "simulator", **own} for name, own in (cameras or {"top": {}}).items()
        }
        self.settings = Settings(state_dir=folder, cameras=tables, line={"mm_per_px": 1, **line})
        self.store = Store(folder)
        self.alerts, self.letters, self.now = [], [], T0
        self.restart()

    def restart(self):
        """As after a kill: only what was committed is left."""
        settings = self.settings
        ledger = Ledger(settings, settings.line, *self.store.line_state())
        self.follower = Follower(
            settings.line, ledger, settings.cameras, self.store.has_reel, self.now
        )
        self.log = ledger.log

    def show(self, inspection, camera="top", at=None, lost=0, size=SIZE):
        self.now = self.now + 0.1 if at is None else at
        names = {"station": "line1", "camera": camera, "frame": "f", "algorithm": "fcm"}
        result = Result.of(inspection, captured_at=self.now, latency_s=0, **names)
        result, alerts = self.follower.review(result, size, lost, self.now)
        self.alerts += alerts
        return result

    def commit(self, now=None, **options):
        self.follower.settle(now or self.now, **options)
        changes, letters = self.follower.ledger.drain()
        self.store.record(Batch(line=changes))
        self.letters += letters

    def said(self, level):
        return [letter for letter in self.letters if letter.last_level == level]

    def record(self, reel=None):
        self.commit()
        return read_reel(self.settings.state_dir, reel or current_reel(self.settings.state_dir))
