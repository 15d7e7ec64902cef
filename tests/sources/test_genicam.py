import os
import signal
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import genicam
import numpy as np
import pytest
from genicam import gentl
from harvesters.core import ImageAcquirer

from inspector.cli import main
from inspector.config import GenicamCamera, cameras
from inspector.sources.frame_numbers import LossCounter
from inspector.sources.genicam import GenicamSource
from inspector.sources.gentl import drive
from inspector.sources.gentl_link import Order
from inspector.sources.pixel_formats import PixelFormat
from tests.support.programs import wait_for

SIMULATOR = Path(genicam.__file__).with_name("viky.cti")


def source(serial="0", producer=SIMULATOR, **settings):
    return GenicamSource(GenicamCamera(producer=producer, serial=serial, **settings))


def drivers():
    """The ids of this process's children that drive a camera, oldest first."""
    tasks = Path("/proc/self/task").glob("*/children")
    children = sorted(int(each) for task in tasks for each in task.read_text().split())
    return [each for each in children if b"gentl" in Path(f"/proc/{each}/cmdline").read_bytes()]


@pytest.mark.parametrize(
    ("fate", "words"), [(signal.SIGSTOP, "hangs"), (signal.SIGKILL, "crashed")]
)
def test_a_failed_driver_is_replaced_while_its_neighbour_runs_on(listen, fate, words):
    features = {"PixelFormat": "Mono8", "Width": 320, "AcquisitionFrameRate": 30}
    failing = listen(source("0", timeout_s=0.7, features=features))
    wait_for(lambda: failing.pages)
    (driver,) = drivers()
    neighbour = listen(source("1"))
    wait_for(lambda: neighbour.pages)
    os.kill(driver, fate)
    wait_for(lambda: f"the camera's driver {words}" in failing.problems)
    seen = len(failing.pages)
    wait_for(lambda: len(failing.pages) > seen)
    assert failing.problems[-1] is None
    assert failing.pages[-1].image.shape == (400, 320)
    assert not any(neighbour.problems[neighbour.problems.index(None) :])
    assert neighbour.pages[-1].image.shape == (400, 400, 3)
    failing.close()
    neighbour.close()
    assert drivers() == []


def reports(count, **settings):
    order = Order(str(SIMULATOR), "0", {}, **{"timeout_s": 4, "triggered": False} | settings)
    with closing(drive(order)) as told:
        return [report for report, _ in islice(told, count)]


def test_two_cameras_deliver_in_one_daemon(daemon, mosquitto, subscriber):
    for serial, name in enumerate(["top", "side"]):
        table = f'kind = "genicam", producer = "{SIMULATOR}", serial = {serial}'
        daemon.settings.append(f"cameras.{name} = {{{table}}}")
    daemon.start(mosquitto.port)
    for name in "top", "side":
        assert subscriber.received(f"{name}/result", 3)[0]["camera"] == name
    daemon.stop()


@pytest.mark.parametrize(("triggered", "last"), [(True, None), (False, "no frame for 0.1 s")])
def test_only_a_triggered_camera_may_be_silent(monkeypatch, triggered, last):
    monkeypatch.setattr(ImageAcquirer, "try_fetch", lambda *_, **__: time.sleep(0.05))
    assert reports(10, timeout_s=0.1, triggered=triggered)[-1] == last


def test_incomplete_buffers_count_once_each(monkeypatch):
    monkeypatch.setattr(gentl.Buffer, "is_complete", lambda buffer: buffer.frame_id not in (3, 4))
    assert [each.lost_before for each in reports(20) if each and each.lost_before] == [2]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"serial": "77"}, "serial '77': viky.cti finds '0', '1', '2'"),
        ({"producer": __file__}, "cannot load the producer"),
        ({"producer": SIMULATOR.with_name("_genapi.so")}, "is not a GenTL producer"),
        ({"serial": None}, "choose a camera"),
        ({"features": {"Widht": 3}}, "no feature Widht"),
        ({"features": {"Width": 10**6}}, "cannot set Width"),
        ({"features": {"Width": "wide"}}, "cannot set Width"),
        ({"features": {"PixelFormat": "Mono12"}}, "it offers RGBa8, Mono8"),
        ({"features": {"AspectRatio": 2.0}}, "AspectRatio reads back as 1.0"),
    ],
)
def test_a_wrong_setting_keeps_the_camera_down_and_is_named(listen, settings, cause):
    listener = listen(source(**settings))
    assert cause in wait_for(lambda: [p for p in listener.problems if "waiting" not in p])[0]
    assert not listener.pages


def test_a_missing_producer_or_extra_is_a_settings_error(tmp_path, monkeypatch, capsys):
    config = tmp_path / "inspector.toml"
    config.write_text('cameras.top = {kind = "genicam", producer = "gone.cti"}')
    assert main(["check", "--config", str(config)]) == 2
    assert "cameras.top.producer: no such file" in capsys.readouterr().err
    monkeypatch.setattr(cameras, "find_spec", lambda _: None)
    assert main(["check", "--config", str(config)]) == 2
    assert "inspector[genicam]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("last", "number", "lost"),
    [
        (7, 8, 0),
        (7, 11, 3),
        (65535, 1, 0),
        (65535, 0, 0),
        (65533, 3, 4),
        (2**32 - 2, 1, 1),
        (900, 1, 0),
        (0, 0, 0),
        (None, None, 0),
    ],
)
def test_gaps_in_frame_numbers(last, number, lost):
    counter = LossCounter()
    assert counter.lost_before(last) == 0
    assert counter.lost_before(number) == lost


@pytest.mark.parametrize("tile", ["RGGB", "GRBG", "GBRG", "BGGR"])
@pytest.mark.parametrize("bits", [8, 12])
def test_a_drawn_mosaic_keeps_its_colour(tile, bits):
    levels = {"R": 200, "G": 90, "B": 20}
    mosaic = np.tile(np.reshape([levels[colour] for colour in tile], (2, 2)), (4, 6))
    samples = np.round(mosaic * (2**bits - 1) / 255).astype(np.uint8 if bits == 8 else np.uint16)
    picture = PixelFormat.named(f"Bayer{tile[:2]}{bits}").picture(
        samples.ravel().view(np.uint8), 12, 8
    )
    assert (picture == (20, 90, 200)).all()


@pytest.mark.parametrize(
    ("name", "sent", "expected"),
    [
        ("RGB8", [1, 2, 3, 4, 5, 6], [[3, 2, 1], [6, 5, 4]]),
        ("BGRa8", [1, 2, 3, 0, 4, 5, 6, 0], [[1, 2, 3], [4, 5, 6]]),
        ("Mono8", [1, 2, 0, 0], [1, 2]),
        ("Mono10", [0xFF, 0x03, 0, 1], [255, 64]),
        ("Mono16", [0xFF, 0x03, 0, 1], [4, 1]),
        ("Mono12p", [0xFF, 0x0F, 0x40], [255, 64]),
        ("Mono10Packed", [0xFF, 0x03, 0x40], [255, 64]),
        ("Mono12Packed", [0xFF, 0x0F, 0x40], [255, 64]),
    ],
)
def test_pixels_follow_the_stated_format(name, sent, expected):
    assert PixelFormat.named(name).picture(np.uint8(sent), 2, 1).tolist() == [expected]


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize(("width", "padding"), [(8, 0), (7, 0), (7, 3)])
def test_a_stream_of_bits_is_unpacked(bits, width, padding):
    levels = np.random.default_rng(bits).integers(0, 2**bits, (3, width))
    stream = (levels[..., None] >> np.arange(bits) & 1).reshape(3 if padding else 1, -1)
    sent = np.pad(np.packbits(stream, axis=1, bitorder="little"), ((0, 0), (0, padding))).ravel()
    picture = PixelFormat.named(f"Mono{bits}p").picture(sent, width, 3, padding)
    assert picture == pytest.approx(levels * 255 / (2**bits - 1), abs=0.51)
