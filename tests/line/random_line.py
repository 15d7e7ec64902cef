"""A line whose truth is known, with a seeded choice of faults."""

import heapq
from dataclasses import replace
from itertools import pairwise

import numpy as np

from inspector.detection.result import Inspection
from inspector.messages import GapCause
from tests.line.rig import SIZE, T0, Rig, showing

STEP_S, STEPS, VIEW_M = 0.1, 400, SIZE[0] / 1000
COUNTER_FAULTS = "stuck", "stray", "stall", "coarse", "silent", "reset"
FAULTS = "outage", "restart", "late", "jump", "dark", "dropped"


class RandomLine:
    def __init__(self, folder, seed, source=None, faults=None):
        rng = self.rng = np.random.default_rng(seed)
        self.source = source or ("counter", "counter", "advance", "fixed")[seed % 4]
        kinds = FAULTS + COUNTER_FAULTS * (self.source == "counter")
        chosen = rng.choice(kinds, rng.integers(4), replace=False) if faults is None else faults
        self.faults = {str(kind): 7 * int(rng.integers(6, 45)) for kind in chosen}
        self.cameras = ["a", "b", "c"][: rng.integers(1, 4)]
        speeds = np.full(STEPS + 20, top := round(rng.uniform(0.8, 2.8), 2))
        if self.source == "counter" and "coarse" not in self.faults and faults != ["stall"]:
            knots = rng.choice([0, top, top, top / 2], 9)
            speeds = np.interp(range(STEPS + 20), range(0, 450, 50), [top, *knots[1:]])
        self.metres = np.append(0, np.cumsum(speeds) * STEP_S)
        starts = 1 + np.cumsum(rng.uniform(0.3, 2, 100))
        self.defects = [(start, rng.choice([40, 90]), rng.integers(8, 30)) for start in starts]
        line = {
            "counter": {"counter_topic": "plc"},
            "advance": {"advance_mm": top * STEP_S * 1000},
            "fixed": {"speed_m_min": top * 60},
        }
        self.rig = Rig(folder, {name: {} for name in self.cameras}, **line[self.source])
        self.bounds = {"A": (0, change := int(rng.integers(100, 300))), "B": (change, STEPS)}
        self.inspected = {name: [] for name in self.cameras}
        self.seen = set()

    def during(self, fault, step, steps):
        return 0 <= step - self.faults.get(fault, -9999) < steps

    def readings(self):
        """Each with its time of arrival."""
        counter = 500.3 + self.metres
        if "stuck" in self.faults:
            first = self.faults["stuck"]
            lost = counter[first : first + 60] - counter[first]
            counter[first : first + 60] -= lost
            counter[first + 60 :] -= lost[-1]
        if "reset" in self.faults:
            counter[self.faults["reset"] :] -= counter[self.faults["reset"]] - 0.01
        for step, value in enumerate(np.floor(counter) if "coarse" in self.faults else counter):
            at = T0 + step * STEP_S
            if self.during("stall", step, 20):
                at = (
                    T0
                    + (self.faults["stall"] + 20) * STEP_S
                    - (self.faults["stall"] + 20 - step) * 1e-4
                )
            if not (self.during("silent", step, 50) or self.during("restart", step, 40)):
                yield at, 0.0 if self.during("stray", step, 1) else float(value)

    def view(self, camera, step):
        left, boxes = self.metres[step] * 1000, {}
        for number, (start, y, length) in enumerate(self.defects):
            x = round(start * 1000 - left)
            if (width := min(x + length, SIZE[0]) - max(x, 0)) > 0:
                boxes[number] = max(x, 0), int(y), int(width), 10
        self.seen |= {(camera, number) for number in boxes}
        found = showing(*boxes.values())
        # The area tells the test which defect an alert is about.
        named = (replace(each, area_px=n) for n, each in zip(boxes, found.regions, strict=True))
        grain = np.random.default_rng(round(left)).normal(100, 8, (4, 25))
        return replace(found, regions=tuple(named), pattern=grain)

    def run(self):
        rig, readings = self.rig, list(self.readings()) if self.source == "counter" else []
        heapq.heapify(readings)
        waits_s = self.rng.choice([0.11, 1.0])
        delay = int(self.rng.integers(5, 60)) * ("late" in self.faults)
        rig.line.start_reel("A", T0)
        for step in range(STEPS):
            at = T0 + step * STEP_S
            while readings and readings[0][0] <= at + waits_s:
                rig.log.note(*heapq.heappop(readings)[::-1])
            if step == self.bounds["B"][0] + delay:
                rig.commit()
                rig.line.start_reel("B", T0 + self.bounds["B"][0] * STEP_S - 1e-3)
            if self.during("restart", step, 1):
                rig.commit()
                rig.restart()
                for camera in self.cameras:
                    rig.note_outage(camera, GapCause.DAEMON_DOWN, rig.now)
            if self.during("outage", step, 1):
                rig.note_outage("a", GapCause.CAMERA_DOWN, at - STEP_S)
            for camera in self.cameras if not self.during("restart", step, 40) else ():
                self.show(camera, step, at)
            if step % 25 == 0:
                rig.commit(at)
        rig.commit()
        rig.line.end_reel(T0 + STEPS * STEP_S - 1e-3)
        rig.commit(T0 + STEPS * STEP_S + 60)
        return {reel: rig.record(reel) for reel in self.bounds}

    def show(self, camera, step, at):
        is_first, lost = camera == "a", 0
        if is_first and (self.during("outage", step, 35) or self.during("dropped", step, 7)):
            return
        if is_first and self.during("dropped", step - 7, 1):
            lost = 7
        if is_first and self.during("dark", step, 12):
            self.rig.show(Inspection.refused("too dark"), camera, at, lost)
        elif is_first and self.during("jump", step, 1):  # One frame dated a day back.
            self.rig.show(self.view(camera, step), camera, at - 86400, lost)
            self.rig.now = at
        else:
            self.rig.show(self.view(camera, step), camera, at, lost)
            self.inspected[camera].append(step)

    def unseen_m(self, camera, reel):
        first, end = self.bounds[reel]
        start_m, end_m = self.metres[first], self.metres[end]
        views = [-VIEW_M, *self.metres[self.inspected[camera]], self.metres[STEPS]]
        return sum(max(min(b, end_m) - max(a + VIEW_M, start_m), 0) for a, b in pairwise(views))
