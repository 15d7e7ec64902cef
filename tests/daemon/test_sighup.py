import signal
from pathlib import Path
from threading import Thread

from tests.support.line import write_frame
from tests.support.programs import wait_for


def test_a_sighup_during_the_start_waits_and_a_later_one_reloads(
    daemon, mosquitto, subscriber, frames
):
    def hang_up_early():
        status = Path(f"/proc/{wait_for(lambda: daemon.process).pid}/status")
        wait_for(lambda: "SigBlk:\t0000000000000001" in status.read_text())
        daemon.process.send_signal(signal.SIGHUP)

    def wait_for_reload():
        daemon._manager.settimeout(30)
        assert daemon._manager.recv(100).startswith(b"RELOADING=1\nMONOTONIC_USEC=")
        daemon.wait_for_notice("READY=1")

    Thread(target=hang_up_early, daemon=True).start()
    daemon.start(mosquitto.port, top=("folder", frames))
    wait_for_reload()
    daemon.config.write_text(daemon.config.read_text() + '\nalgorithm.name = "fcm"')
    daemon.process.send_signal(signal.SIGHUP)
    wait_for_reload()
    write_frame(frames / "1.bmp")
    assert subscriber.received("top/result", 1)[0]["algorithm"] == "fcm"
    daemon.stop()
