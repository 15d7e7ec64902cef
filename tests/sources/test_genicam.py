from pathlib import Path

import genicam
import numpy as np
import pytest
from genicam import gentl
from harvesters.util.pfnc import Dictionary

from inspector.cli import main
from inspector.config import GenicamCamera, cameras
from inspector.sources.frame_numbers import LossCounter
from inspector.sources.genicam import BUFFERS, GenicamSource
from inspector.sources.gentl import producer_at
from inspector.sources.pixel_formats import PixelFormat
from tests.support.programs import wait_for

SIMULATOR = Path(genicam.__file__).with_name("viky.cti")


def source(serial="0", producer=SIMULATOR, **settings):
    return GenicamSource(GenicamCamera(producer=producer, serial=serial, **settings))


def stall(serial):
    for acquirer in producer_at(SIMULATOR)._harvester.image_acquirers:
        if acquirer.device.id_.endswith(("red", "green", "blue")[int(serial)]):
            acquirer.remote_device.node_map.AcquisitionStop.execute()


def test_a_stalled_camera_recovers_while_its_neighbour_runs_on(listen):
    features = {"PixelFormat": "Mono8", "Width": 320, "AcquisitionFrameRate": 30}
    stalled = listen(source("0", timeout_s=0.7, features=features))
    neighbour = listen(source("1"))
    wait_for(lambda: stalled.pages and neighbour.pages)
    first = stalled.pages[0].image.copy()
    wait_for(lambda: len(stalled.pages) > BUFFERS + 1)
    assert np.array_equal(first, stalled.pages[0].image)
    stall("0")
    wait_for(lambda: "no frame for 0.7 s" in stalled.problems)
    seen = len(stalled.pages)
    wait_for(lambda: len(stalled.pages) > seen)
    seen = len(neighbour.pages)
    wait_for(lambda: len(neighbour.pages) > seen)
    assert stalled.problems[-1] is None
    assert stalled.pages[-1].image.shape == (400, 320)
    assert not any(neighbour.problems[neighbour.problems.index(None) :])
    assert neighbour.pages[-1].image.shape == (400, 400, 3)


def test_two_cameras_deliver_in_one_daemon(daemon, mosquitto, subscriber):
    for serial, name in enumerate(["top", "side"]):
        table = f'kind = "genicam", producer = "{SIMULATOR}", serial = {serial}'
        daemon.settings.append(f"cameras.{name} = {{{table}}}")
    daemon.start(mosquitto.port)
    for name in "top", "side":
        assert subscriber.received(f"{name}/result", 3)[0]["camera"] == name
    daemon.stop()


def test_a_triggered_camera_may_be_silent(listen):
    listener = listen(source(timeout_s=0.1, triggered=True))
    wait_for(lambda: listener.pages)
    stall("0")
    told = len(listener.problems)
    wait_for(lambda: len(listener.problems) > told + 3)
    assert not any(listener.problems)


def test_incomplete_buffers_count_once_each(listen, monkeypatch):
    monkeypatch.setattr(gentl.Buffer, "is_complete", lambda buffer: buffer.frame_id not in (3, 4))
    missed = []
    listen(source(), lambda capture, _: missed.append(capture.missed_before))
    wait_for(lambda: len(missed) > 6)
    assert [count for count in missed if count] == [2]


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
    assert cause in wait_for(lambda: listener.problems)[0]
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
    picture = PixelFormat.named(f"Bayer{tile[:2]}{bits}").picture(samples.ravel(), 12, 8)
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
        ("Mono12Packed", [0xFF, 0x0F, 0x40], [255, 64]),
    ],
)
def test_pixels_follow_the_stated_format(name, sent, expected):
    samples = Dictionary.get_proxy(name).expand(np.array(sent, np.uint8))
    assert PixelFormat.named(name).picture(samples, 2, 1).tolist() == [expected]
