import logging
import os
import subprocess
import sys

import pytest

from inspector.adapters.journal import BURST, MAX_CHARACTERS, WINDOW_S, LineHandler


@pytest.fixture
def logged(tmp_path, monkeypatch):
    """The lines that these events give."""

    def write(*events, journal=True):
        with (tmp_path / "log").open("w") as stream:
            status = os.fstat(stream.fileno())
            monkeypatch.setenv("JOURNAL_STREAM", f"{status.st_dev}:{status.st_ino * journal}")
            handler = LineHandler(stream)
            for each in events:
                handler.handle(each)
        return (tmp_path / "log").read_text().splitlines()

    return write


def event(text, *arguments, level=logging.ERROR, line=1, at=0.0, error=None):
    trace = error and (type(error), error, error.__traceback__)
    record = logging.LogRecord("inspector", level, "place.py", line, text, arguments, trace)
    record.created = at
    return record


def test_only_the_journal_gets_priority_prefixes(logged):
    events = event("a"), event("b", level=logging.WARNING), event("c", level=logging.INFO)
    assert logged(*events) == ["<3>a", "<4>b", "<6>c"]
    assert logged(*events, journal=False) == ["ERROR a", "WARNING b", "INFO c"]


def test_a_file_name_stays_on_its_line(logged):
    assert logged(event("bad %s", "ü\n<0>b\r\udcff.png")) == [r"<3>bad ü\n<0>b\r\udcff.png"]


def test_a_long_traceback_is_one_line_that_keeps_its_end(logged):
    with pytest.raises(ValueError) as caught:
        raise ValueError("x" * 10 * MAX_CHARACTERS + "the cause")
    [line] = logged(event("failed", error=caught.value))
    assert line.startswith(r"<3>failed\nTraceback") and line.endswith("the cause")
    assert len(line) < 2 * MAX_CHARACTERS


def test_a_flood_is_counted_and_hides_no_other_fault(logged):
    flood = [event("frame %d failed", number) for number in range(500)]
    lines = logged(*flood, event("other", line=2), event("frame %d failed", 500, at=WINDOW_S))
    assert lines[BURST:] == [
        "<3>other",
        f"<3>frame 500 failed ({500 - BURST} like it were left out)",
    ]


def test_relayed_faults_do_not_silence_each_other(logged):
    assert len(logged(*(event("%s", f"camera {n} is down") for n in range(30)))) == 30


def test_a_process_logs_its_events_and_its_crash_as_lines():
    script = (
        "import logging; from inspector.adapters.journal import log_to_stderr; log_to_stderr();"
        "logging.getLogger('inspector.daemon').info('ready'); 1 / 0"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    ready, crash = run.stderr.splitlines()
    assert (run.returncode, ready) == (1, "INFO ready")
    assert crash.startswith("CRITICAL the daemon failed") and crash.endswith("division by zero")


def test_a_lasting_fault_is_logged_once_a_minute(logged):
    lines = logged(*(event("disk full", at=second) for second in range(61)))
    assert lines == ["<3>disk full", "<3>disk full (59 like it were left out)"]
