"""Short forms of the runs in `soak/`."""

from soak import kills, leaks


def test_kills_and_broker_faults_lose_no_alert():
    figures = kills.run(rounds=2)
    assert kills.passed(figures), figures


def test_memory_handles_and_threads_stay_flat():
    figures = leaks.run(frames=800, warm_up=400)
    assert leaks.passed(figures), figures
