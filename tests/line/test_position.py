import pytest
from pytest import approx

from inspector.config import SettingsError, load_settings
from inspector.config.line import LineSettings
from inspector.line.position import PositionLog, parse_reading


def log_of(readings, **line):
    log = PositionLog(LineSettings(**line))
    for at, value in readings:
        log.note(value, at)
    return log


@pytest.mark.parametrize(
    ("counts", "wrap", "travel"),
    [
        ([50, 51, 52, 53], None, 3),
        ([50, 51, 0.4, 1.4], None, 3),
        ([998, 999, 0, 1], 1000, 3),
        ([2.5, 1.5, 0.5, 999.5], 1000, -3),
        ([50, 51, 50.5, 50], None, 0),
        ([50, 51, 9e9, 53], None, 3),
    ],
)
def test_a_counter_may_reset_wrap_reverse_or_glitch(counts, wrap, travel):
    log = log_of(enumerate(counts), counter_topic="plc", counter_wrap=wrap)
    assert log.fix(3).distance_from(log.fix(0)) == approx(travel)


def test_a_counter_tells_the_length_across_silence_and_a_speed_does_not():
    counter = log_of([(0, 5), (1, 6), (60, 30)], counter_topic="plc")
    assert counter.fix(60).distance_from(counter.fix(0.5)) == approx(24.5)
    assert [counter.fix(at).quality for at in (-9, 1, 30, 99)] == [
        "unknown",
        "measured",
        "estimated",
        "estimated",
    ]
    speed = log_of([(0, 60), (1, 120), (2, 0), (60, 0)], speed_topic="plc")
    assert speed.fix(2).metres == approx(3)
    assert speed.fix(60).distance_from(speed.fix(2)) is None
    assert speed.is_standing(61)
    assert not speed.is_standing(99)


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"fast",
        b"NaN",
        b"1e999",
        b"true",
        b"[1]",
        b'{"v": 1}',
        b"\xff",
        b"[" * 9000,
        b"9" * 400,
    ],
    ids=range(10),
)
def test_a_bad_payload_is_refused(payload):
    with pytest.raises(ValueError, match="number"):
        parse_reading(payload, 0, LineSettings(speed_topic="plc"))


def test_a_payload_may_carry_its_time():
    line = LineSettings(counter_topic="plc", value_key="m", time_key="t")
    assert parse_reading(b'{"m": 4.5, "t": 7}', 8, line) == (4.5, 7)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("mm_per_px = 1", "give one of"),
        ("advance_mm = 1", "mm_per_px is required"),
        ("speed_topic = 'a/#'", "one topic"),
    ],
)
def test_bad_line_settings_are_named(tmp_path, table, complaint):
    path = tmp_path / "inspector.toml"
    path.write_text(f"cameras.top.kind = 'simulator'\n[line]\n{table}")
    with pytest.raises(SettingsError, match=complaint):
        load_settings(path)
