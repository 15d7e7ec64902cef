"""Short forms of the runs in `soak/`, without their clocks."""

from soak import burst, crowd, outage


def test_a_burst_is_inspected_once_each():
    figures = burst.run(files=300, linger_s=0)
    assert burst.passed(figures), figures


def test_inspection_resumes_after_a_killed_server_and_shows_no_password():
    assert outage.run(["kill"])["passwords_shown"] == 0


def test_new_files_get_through_a_crowd_of_finished_ones():
    assert crowd.run(finished=2000, samples=3)["old_files_inspected"] == 0
