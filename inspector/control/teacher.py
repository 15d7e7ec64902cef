"""Teaching from a camera's next frames, on a thread of its own."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from threading import Condition, Thread

from inspector.control.commands import Status, Teach
from inspector.control.setups import CameraSetups
from inspector.detection.result import Image
from inspector.detection.taught.teaching import teach
from inspector.sources.images import Page
from inspector.system.errors import SettingsError

log = logging.getLogger(__name__)

MAX_WAITING_BYTES = 256 * 2**20
STOP_PATIENCE_S = 5.0


class _FrameFeed:
    """Frames on their way from the workers, who never wait for room."""

    def __init__(self, camera: str, since: float, command: Teach) -> None:
        self.skipped = 0
        self._camera = camera
        self._since = since
        self._wanted = self._missing = command.frames
        self._deadline = time.monotonic() + command.timeout_s
        self._waiting: deque[tuple[str, Image]] = deque()
        self._changed = Condition()
        self._closed = False

    def offer(self, camera: str, captured_at: float, name: str, image: Image) -> None:
        with self._changed:
            if camera != self._camera or captured_at < self._since or not self._missing:
                return
            if sum(each.nbytes for _, each in self._waiting) >= MAX_WAITING_BYTES:
                self.skipped += 1
                return
            self._missing -= 1
            self._waiting.append((name, image))
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed, self._missing = True, 0
            self._waiting.clear()
            self._changed.notify()

    def frames(self) -> Iterator[tuple[str, Image]]:
        for taken in range(self._wanted):
            with self._changed:
                self._changed.wait_for(
                    lambda: self._waiting or self._closed, self._deadline - time.monotonic()
                )
                if not self._waiting:
                    cause = "the daemon stopped" if self._closed else "timeout_s passed"
                    raise ValueError(f"{cause} after {taken} of {self._wanted} frames")
                frame = self._waiting.popleft()
            yield frame


class Teacher:
    """One recipe at a time. Any thread may `offer`; one starts and stops."""

    def __init__(self, setups: CameraSetups) -> None:
        self._setups = setups
        self._feed: _FrameFeed | None = None
        self._thread: Thread | None = None

    def offer(self, camera: str, captured_at: float, page: Page) -> None:
        if (feed := self._feed) and page.image is not None:
            feed.offer(camera, captured_at, page.name, page.image)

    def start(
        self, command: Teach, camera: str, since: float, report: Callable[[Status, str], None]
    ) -> None:
        if self._feed:
            raise ValueError("another teach command is still at work")
        self._setups.folder.require_free(command.recipe, overwrite=command.overwrite)
        feed = self._feed = _FrameFeed(camera, since, command)

        def work() -> None:
            outcome: tuple[Status, str]
            try:
                outcome = "done", self._learn(command, camera, feed)
            except (ValueError, SettingsError) as error:
                outcome = "failed", str(error)
            except Exception as error:
                log.exception("teaching failed")
                outcome = "failed", f"teaching failed: {error!r}"
            feed.close()
            self._feed = None
            report(*outcome)

        self._thread = Thread(target=work, name="teacher", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        if feed := self._feed:
            feed.close()
        if self._thread:
            self._thread.join(STOP_PATIENCE_S)

    def _learn(self, command: Teach, camera: str, feed: _FrameFeed) -> str:
        detector = self._setups.settings.untaught_detector(camera)
        teaching = teach(feed.frames(), detector, command.false_alarm_rate)
        recipe = teaching.recipe
        self._setups.folder.write(command.recipe, recipe, overwrite=command.overwrite)
        return (
            f"wrote {command.recipe} for a {recipe.product}, from {recipe.frames} frames; left out:"
            f" {len(teaching.suspicious)} that look defective, {len(teaching.unusable)} unusable,"
            f" {feed.skipped} that came too fast"
        )
