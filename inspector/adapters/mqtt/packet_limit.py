"""Fitting messages into the largest packet that the broker takes."""

import json
import math
import time

HEADER_BYTES = 10
STRIKES = 3
LEARNT_FOR_S = 120.0


class PacketLimit:
    """MQTT 5 can state it. Otherwise it shows as a connection that one message always ends."""

    def __init__(self) -> None:
        self._stated = self._learnt = math.inf
        self._learnt_until = 0.0
        self._strikes = 0

    @property
    def is_in_doubt(self) -> bool:
        """If so, messages go one at a time, to find the one at fault."""
        return self._strikes > 0

    @staticmethod
    def size_of(topic: str, payload: str) -> int:
        return HEADER_BYTES + len(topic.encode()) + len(payload.encode())

    def note_stated(self, size: float) -> None:
        self._stated = size

    def note_dropped(self, sizes: list[int]) -> None:
        """Of what was in flight when the broker ended the connection."""
        self._strikes = self._strikes + 1 if sizes else 0
        if self._strikes >= STRIKES:
            self._learnt, self._learnt_until = max(sizes) - 1, time.monotonic() + LEARNT_FOR_S
            self._strikes = 0

    def note_answered(self) -> None:
        self._strikes = 0

    def fitted(self, topic: str, payload: str) -> str | None:
        """Whole if possible; else without outlines, with only the worst region, or with none."""
        limit = min(
            self._stated, self._learnt if time.monotonic() < self._learnt_until else math.inf
        )
        if limit == math.inf or self.size_of(topic, payload) <= limit:
            return payload
        content = json.loads(payload) if payload.startswith("{") else {}
        bare = [region | {"outline": []} for region in content.get("regions", ())]
        if "result_id" in content:
            content["shortened"] = True
        # A limit that was learnt is known only to lie somewhere below, so aim low.
        for regions in (bare, bare[:1], [])[limit < self._stated :] if bare else ():
            short = json.dumps(
                content | {"regions": regions}, separators=(",", ":"), ensure_ascii=False
            )
            if self.size_of(topic, short) <= limit:
                return short
        return None
