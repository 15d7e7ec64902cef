"""Starting the daemon's threads, and stopping them in the order that loses nothing."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from threading import Event, Thread
from typing import Any

from yarl import URL

from inspector.adapters import systemd, web
from inspector.config import Settings
from inspector.daemon.pipeline import Pipeline
from inspector.store.database import Store
from inspector.system.heartbeat import Heartbeat
from inspector.system.tuning import tune_for_frames

log = logging.getLogger(__name__)

FIRST_CONNECTION_S = 3.0
"""How long the first frames wait for the broker, so that their results are published."""
CATCHING_UP_S = 10.0
STOP_PATIENCE_S = 20.0
WATCH_EVERY_S = 1.0


class Daemon:
    """Create it inside the event loop of the main thread."""

    def __init__(self, settings: Settings, reread: Callable[[], Settings] | None = None) -> None:
        """`reread` gives the settings as they are at a SIGHUP."""
        settings.require_runnable()
        self._settings = settings
        self._loop = asyncio.get_running_loop()
        self._stopping = asyncio.Event()
        self._reread = reread or (lambda: settings)
        self._reload_asked = asyncio.Event()
        self._failed = False
        self._heartbeats: dict[str, Heartbeat] = {}

    def stop(self) -> None:
        self._stopping.set()

    async def run(self, on_ready: Callable[[URL], None] = lambda _: None) -> int:
        """Work until stopped or until every source has ended. Gives the exit code."""
        for number in signal.SIGTERM, signal.SIGINT:
            self._loop.add_signal_handler(number, self.stop)
        self._loop.add_signal_handler(signal.SIGHUP, self._reload_asked.set)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGHUP])
        tune_for_frames()
        workers = self._settings.worker_count
        with closing(Store(self._settings.state_dir)) as store:
            pipeline = Pipeline(self._settings, store, workers)
            server = web.serve(
                self._settings,
                pipeline.metrics.registry,
                lambda: pipeline.health(self._hanging()),
                pipeline.monitor,
            )
            async with server as address:
                log.info("warming up; the first start compiles the kernels")
                await asyncio.to_thread(pipeline.warm_up)
                if not self._stopping.is_set():
                    await self._operate(pipeline, workers, address, on_ready)
        return int(self._failed or pipeline.left_work_undone)

    async def _operate(
        self, pipeline: Pipeline, workers: int, address: URL, on_ready: Callable[[URL], None]
    ) -> None:
        publishing = self._start("mqtt", lambda heartbeat: pipeline.publisher.run(heartbeat.beat))
        await asyncio.to_thread(pipeline.publisher.attempted.wait, FIRST_CONNECTION_S)
        working = asyncio.gather(
            self._start("recorder", pipeline.record),
            *(self._start(f"worker {number}", pipeline.inspect) for number in range(workers)),
        )
        stop_feeding = Event()
        listening = asyncio.gather(
            *(
                self._start(name, partial(subscriber.run, stop_feeding))
                for name, subscriber in pipeline.subscribers.items()
            )
        )
        if pipeline.publisher.connected:
            # A command sent during the downtime may concern the files that have waited.
            for subscriber in pipeline.subscribers.values():
                await asyncio.to_thread(subscriber.caught_up.wait, CATCHING_UP_S)
        feeding = asyncio.gather(
            *(
                self._start(f"camera {name}", partial(pipeline.feed, name, stop_feeding))
                for name in self._settings.cameras
            )
        )
        tidying = self._start("retention", partial(pipeline.tidy, stop_feeding))
        feeding.add_done_callback(lambda _: self.stop())
        log.info(
            "ready: %d workers, page at %s, metrics at %s", workers, address, address / "metrics"
        )
        systemd.notify("READY=1")
        on_ready(address)

        reloading = asyncio.create_task(self._reload_when_asked(pipeline))
        await self._watch()
        reloading.cancel()
        log.info("stopping")
        systemd.notify("STOPPING=1")
        stop_feeding.set()
        await self._wind_down("the cameras", feeding)
        await self._wind_down("the commands and readings", listening)
        pipeline.queue.close()
        await self._wind_down("the frames in hand", working)
        pipeline.publisher.close()
        await self._wind_down("the broker", publishing)
        await self._wind_down("the deleting of old pictures", tidying)

    async def _reload_when_asked(self, pipeline: Pipeline) -> None:
        while await self._reload_asked.wait():
            self._reload_asked.clear()
            systemd.notify_reloading()
            await asyncio.to_thread(pipeline.reload, self._reread)
            systemd.notify("READY=1")

    def _hanging(self) -> list[str]:
        return [name for name, heartbeat in self._heartbeats.items() if heartbeat.hangs]

    async def _watch(self) -> None:
        """Until the stop, vouch for the threads. Python cannot kill one, so a hang ends it all."""
        watchdog_s = systemd.watchdog_s()
        period_s = min(WATCH_EVERY_S, watchdog_s / 3) if watchdog_s else WATCH_EVERY_S
        while not self._stopping.is_set():
            if hanging := self._hanging():
                log.error("these threads hang, so the daemon ends: %s", ", ".join(hanging))
                self._failed = True
                return
            if watchdog_s:
                systemd.notify("WATCHDOG=1")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), period_s)

    async def _wind_down(self, what: str, threads: asyncio.Future[Any]) -> None:
        # After a failure the others may be waiting for the thread that died.
        _, unfinished = await asyncio.wait(
            [threads], timeout=1 if self._failed else STOP_PATIENCE_S
        )
        if unfinished:
            log.warning("stopped waiting for %s", what)

    def _start(self, name: str, work: Callable[[Heartbeat], None]) -> asyncio.Future[object]:
        """A thread whose death ends the daemon with exit code 1, for systemd to restart it."""
        ended: asyncio.Future[object] = self._loop.create_future()
        heartbeat = self._heartbeats[name] = Heartbeat(self._settings.hang_timeout_s)

        def supervised() -> None:
            try:
                work(heartbeat)
            except Exception:
                log.exception("the %s thread failed", name)
                self._failed = True
                self._loop.call_soon_threadsafe(self.stop)
            heartbeat.rest()
            with suppress(RuntimeError):  # The loop is closed if the daemon gave up on this thread.
                self._loop.call_soon_threadsafe(ended.set_result, None)

        # A daemon thread, so that a camera driver that hangs cannot keep the process alive.
        Thread(target=supervised, name=name, daemon=True).start()
        return ended
