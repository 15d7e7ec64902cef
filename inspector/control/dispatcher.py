"""Obeying each command once, and answering it, however it came."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from inspector.control import commands
from inspector.control.commands import Command, Reply, Status
from inspector.control.setups import CameraSetups
from inspector.control.teacher import Teacher
from inspector.line.line import Line
from inspector.messages import id_from, moment
from inspector.store.commands import CommandLog
from inspector.store.database import StoreError
from inspector.system.errors import SettingsError
from inspector.system.files import as_text

log = logging.getLogger(__name__)

MAX_AHEAD_S = 60.0
FILE_CLOCK_TICK_S = 0.01


class Request(NamedTuple):
    name: str
    payload: bytes
    at: float
    """When it arrived."""
    send: Callable[[Reply], None]
    """Takes the reply; after `started`, also a second one, from another thread."""
    number: int = 0
    may_be_repeat: bool = False
    """Whether the transport may have brought it before, under the same `number`."""
    objection: str | None = None
    """The transport's reason to refuse it."""


class Dispatcher:
    """For any thread. One command at a time."""

    def __init__(
        self,
        setups: CameraSetups,
        teacher: Teacher,
        change_reels: Callable[[Callable[[Line], None]], None],
        history: CommandLog,
    ) -> None:
        self._setups = setups
        self._teacher = teacher
        self._change_reels = change_reels
        self._history = history
        self._at_work: dict[str, Reply] = {}
        self._lock = Lock()

    def dispatch(self, request: Request) -> None:
        """Raises `StoreError` if it has to be tried again. Otherwise it is answered."""
        with self._lock:
            try:
                reply = self._answer(request)
            except StoreError:
                raise
            except Exception as error:  # Unanswered, it would come back for ever.
                log.exception("a command failed")
                reply = self._reply(request, request.at, "failed", repr(error))
            # File times lag by a tick, and a file written after the reply must count as later.
            time.sleep(max(0, min(request.at - time.time(), 0) + FILE_CLOCK_TICK_S))
            _send(request, reply)

    def finish(self) -> None:
        """Give up what is still at work, which then reports so."""
        self._teacher.stop()

    def _answer(self, request: Request) -> Reply:
        try:
            command = commands.parse(request.name, request.payload)
            if request.objection:
                raise ValueError(request.objection)
        except ValueError as error:
            return self._reply(request, request.at, "refused", str(error))
        key = id_from(command.name, command.model_dump_json(), command.id or request.number)
        may_be_repeat = bool(command.id) or request.may_be_repeat
        receipt = self._history.receive(key, request.at, may_be_repeat=may_be_repeat)
        if receipt.reply:
            return Reply.model_validate_json(receipt.reply)
        if key in self._at_work and may_be_repeat:
            return self._at_work[key]
        at = command.at.timestamp() if command.at else receipt.received_at

        def conclude(status: Status, text: str) -> None:
            with self._lock:
                last = self._reply(request, at, status, text)
                with suppress(StoreError):  # Then a repeat is judged afresh.
                    self._remember(key, last)
                _send(request, last)

        try:
            if not 0 <= at <= request.at + MAX_AHEAD_S:
                raise ValueError(
                    f"at: is before 1970, or over {MAX_AHEAD_S:.0f} s ahead of the daemon's clock"
                )
            reply = self._reply(request, at, *self._obey(command, at, conclude))
        except (ValueError, SettingsError) as error:
            reply = self._reply(request, request.at, "refused", str(error))
        self._remember(key, reply)
        return reply

    def _obey(
        self, command: Command, at: float, conclude: Callable[[Status, str], None]
    ) -> tuple[Status, str]:
        """Raises `ValueError` or `SettingsError` to refuse."""
        match command:
            case commands.StartReel(reel=reel):
                self._change_reels(lambda line: line.start_reel(reel, at))
                return "done", f"reel {reel} started"
            case commands.EndReel():
                self._change_reels(lambda line: line.end_reel(at))
                return "done", "the reel ended"
            case commands.SwitchRecipe():
                cameras = self._cameras(command)
                self._setups.choose(cameras, command.recipe, at)
                return "done", f"{command.recipe or 'as in the settings'}: {', '.join(cameras)}"
            case commands.Pause() | commands.Resume():
                cameras, pausing = self._cameras(command), isinstance(command, commands.Pause)
                self._setups.set_paused(cameras, pausing, at)
                return "done", f"{'paused' if pausing else 'resumed'}: {', '.join(cameras)}"
            case commands.Teach():
                camera, *others = self._cameras(command)
                if others:
                    raise ValueError("camera: is required, because there are several")
                self._teacher.start(command, camera, at, conclude)
                return "started", f"teaching from the next {command.frames} frames of {camera}"
        raise TypeError(f"no action for {command.name}")

    def _cameras(self, command: commands.CameraCommand) -> list[str]:
        known = list(self._setups.settings.cameras)
        if command.camera not in (None, *known):
            raise ValueError(f"camera: {command.camera} is not one of {', '.join(known)}")
        return [command.camera] if command.camera else known

    def _remember(self, key: str, reply: Reply) -> None:
        self._at_work.pop(key, None)
        if reply.status == "started":
            self._at_work[key] = reply
        elif reply.ok:
            self._history.answer(key, reply.model_dump_json())
        else:  # Once the cause is mended, the same command may be sent again.
            self._history.forget(key)

    def _reply(self, request: Request, at: float, status: Status, text: str) -> Reply:
        return Reply(
            station=self._setups.settings.station,
            command=request.name,
            id=commands.id_in(request.payload),
            ok=status in ("done", "started"),
            status=status,
            message=as_text(text),
            at=moment(at),
        )


def _send(request: Request, reply: Reply) -> None:
    level = logging.INFO if reply.ok else logging.WARNING
    log.log(level, "command %r %s: %r", reply.command, reply.status, reply.message)
    request.send(reply)
