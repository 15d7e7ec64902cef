"""What each command does."""

from collections.abc import Callable
from typing import Protocol

from inspector.daemon.commands import payloads
from inspector.daemon.commands.payloads import Status
from inspector.daemon.commands.teacher import Teacher
from inspector.daemon.switchboard import Switchboard


class Reels(Protocol):
    def start_reel(self, reel_id: str, at: float, /) -> object: ...
    def end_reel(self, at: float, /) -> object: ...


class Actions:
    def __init__(self, switchboard: Switchboard, teacher: Teacher, reels: Reels | None) -> None:
        self._switchboard = switchboard
        self._teacher = teacher
        self._reels = reels

    def carry_out(
        self, command: payloads.Command, at: float, report_later: Callable[[Status, str], None]
    ) -> tuple[Status, str]:
        """Raises `ValueError` or `SettingsError` to refuse."""
        match command:
            case payloads.StartReel():
                self._require_reels().start_reel(command.reel, at)
                return "done", f"reel {command.reel} started"
            case payloads.EndReel():
                self._require_reels().end_reel(at)
                return "done", "the reel ended"
            case payloads.SwitchRecipe():
                cameras = self._cameras(command)
                self._switchboard.choose(cameras, command.recipe, at)
                return "done", f"{command.recipe or 'as in the settings'}: {', '.join(cameras)}"
            case payloads.Pause() | payloads.Resume():
                cameras, pausing = self._cameras(command), isinstance(command, payloads.Pause)
                self._switchboard.set_paused(cameras, pausing, at)
                return "done", f"{'paused' if pausing else 'resumed'}: {', '.join(cameras)}"
            case payloads.Teach():
                camera, *others = self._cameras(command)
                if others:
                    raise ValueError("camera: is required, because there are several")
                self._teacher.start(command, camera, at, report_later)
                return "started", f"teaching from the next {command.frames} frames of {camera}"
        raise TypeError(f"no action for {command.name}")

    def finish(self) -> None:
        """Give up what is still at work, which then reports so."""
        self._teacher.stop()

    def _require_reels(self) -> Reels:
        if self._reels is None:
            raise ValueError("reels need a [line] table in the settings")
        return self._reels

    def _cameras(self, command: payloads.CameraCommand) -> list[str]:
        known = list(self._switchboard.settings.cameras)
        if command.camera is None:
            return known
        if command.camera not in known:
            raise ValueError(f"camera: {command.camera} is not one of {', '.join(known)}")
        return [command.camera]
