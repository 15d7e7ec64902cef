"""Kill the daemon at random moments, while the broker stops and freezes. No alert may be lost."""

import argparse
import json
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from threading import Event, Thread

from soak.bench import Bench, bench, conclude
from tests.support.line import Subscriber
from tests.support.programs import wait_for

# The broker saves its sessions on SIGTERM, so what it has acknowledged reaches the subscriber.
BROKER = "persistence true", "persistence_location ./", "max_queued_messages 0"
FAULTS = "freeze", "stop", "none"


def run(rounds: int, seed: int = 0) -> dict[str, int]:
    chance, enough = random.Random(seed), Event()
    defective: set[str] = set()
    with bench("surface") as line:

        def produce() -> None:
            number = 0
            while not enough.wait(0.01):
                number += 1
                line.drop_frame(number, bool(number % 2))
                if number % 2:
                    defective.add(line.frame_path(number).name)

        line.broker.start(*BROKER)
        with closing(Subscriber(line.broker.port, session="soak")) as subscriber:
            line.daemon.settings.append("cameras.top.settle_s = 0.05")
            line.start_daemon()
            producer = Thread(target=produce, daemon=True)
            producer.start()
            faults = [FAULTS[number % len(FAULTS)] for number in range(rounds)]
            chance.shuffle(faults)
            for fault in faults:
                _kill_during(fault, line, chance)
                line.start_daemon()
            enough.set()
            producer.join()

            def alerts() -> list[dict[str, str]]:
                return [json.loads(text) for text in subscriber.texts("top/defect")]

            heard = -1
            while heard < (heard := len(subscriber.texts("top/defect"))):  # While a backlog moves.
                with suppress(AssertionError):  # Then the figures tell how many are lost.
                    wait_for(lambda: defective <= {alert["frame"] for alert in alerts()}, 20)
            line.daemon.stop()
            received = alerts()
        ids = defaultdict(set)
        for alert in received:
            ids[alert["frame"]].add(alert["id"])
        pictures = [line.folder / "state" / str(alert["image"]) for alert in received]
        return {
            "rounds": rounds,
            **Counter(f"broker_{fault}" for fault in faults),
            "defective_files": len(defective),
            "repeats": len(received) - len(ids),
            "lost": len(defective - ids.keys()),
            "false": len(ids.keys() - defective),
            "changed_id": sum(len(each) > 1 for each in ids.values()),
            "without_picture": sum(not path.is_file() for path in pictures),
        }


def _kill_during(fault: str, line: Bench, chance: random.Random) -> None:
    time.sleep(chance.uniform(0, 0.5))
    if fault == "freeze":
        line.broker.process.send_signal(signal.SIGSTOP)
    elif fault == "stop":
        line.broker.process.terminate()
        line.broker.process.wait()
    time.sleep(chance.uniform(0, 0.3))
    line.daemon.process.kill()
    line.daemon.process.wait()
    if fault == "freeze":
        line.broker.process.send_signal(signal.SIGCONT)
    elif fault == "stop":
        line.broker.start(*BROKER)


def passed(figures: dict[str, int]) -> bool:
    faults = "lost", "false", "changed_id", "without_picture"
    return figures["defective_files"] > 0 and not any(figures[name] for name in faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    outcome = run(**vars(parser.parse_args()))
    sys.exit(conclude(outcome, passed(outcome)))
