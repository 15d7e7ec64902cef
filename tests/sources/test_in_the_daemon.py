from tests.support.line import write_frame
from tests.support.programs import wait_for


def test_the_daemon_waits_for_its_folder_and_then_clears_it(
    tmp_path, daemon, mosquitto, subscriber
):
    daemon.settings += ['cameras.top.after = "delete"', "cameras.top.settle_s = 0.1"]
    daemon.start(mosquitto.port, top=("folder", "share"))
    wait_for(lambda: "No such file" in "".join(subscriber.texts("top/status")))
    (tmp_path / "share").mkdir()
    (tmp_path / "share/bad.png").write_text("no picture")
    write_frame(tmp_path / "share/good.png")
    subscriber.received("top/result", 2)
    daemon.stop()
    assert [path.name for path in (tmp_path / "share").iterdir()] == ["bad.png"]
