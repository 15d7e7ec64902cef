"""Faults of the silhouette: lumps, necks, blobs, whiskers and breaks."""

import numpy as np

from algorithms import inlined, kernel
from inspector.detection.cable import SEARCH, Cable
from inspector.detection.findings import Findings
from inspector.detection.flatten import Sound
from inspector.detection.framing import Framed
from inspector.detection.result import Array, Shape
from inspector.detection.sampling import SAMPLED_ROWS, Colour, cell, distance, grey, row_of
from inspector.detection.series import MAD_TO_SIGMA, median, resampled
from inspector.detection.strip import Strip

# The change of diameter that counts: a sound cable swells slowly, so a quick one may be small.
SUDDEN = 0.006  # Of the diameter,
OVER_A_DIAMETER = 0.05  # and this much more, times the square of its reach in diameters,
GRADUAL = 0.13  # up to this.
SMALLEST_PX = 0.8
SHORTEST_PX = 8
FOOT = 0.13  # Of a lump's height: where it is taken to begin.
RAGGEDNESS = 4.0
SIGMAS = 7.0  # Of this cable's own changes over the same length.
WHISKER_PX = 16
BREAK_SCORE = 10.0


def outline_faults(strip: Strip, sound: Sound, strictness: float) -> tuple[list[Findings], float]:
    """Those over the limit, and the highest score."""
    framed, cable = strip.framed, strip.cable
    assert cable
    contrast = _contrast(sound.shown, cable.backdrop)
    judged = cable.in_view & ~cable.broken
    broken = cable.broken
    ignored = np.zeros((0, 0), bool) if framed.ignored is None else framed.turned(framed.ignored)
    if ignored.size:
        rows = np.rint(cable.edges).astype(int).clip(0, len(ignored) - 1)
        hidden = np.convolve(ignored[rows, cable.along].any(axis=0), np.ones(3), "same") > 0
        judged, broken = judged & ~hidden, broken & ~hidden
    # Noise moves an edge by as much as it takes the edge to rise so far.
    astray = max(look.width * look.noise / look.step for look in cable.looks)
    doubt = astray + RAGGEDNESS * cable.jitter**2
    spacing = framed.view.shape[1] / len(judged)
    scores, depths = _bulges(cable.diameters, judged, cable.diameter, spacing, doubt)
    scores *= strictness
    worst, found = float(np.abs(scores).max()), []
    while abs(scores[peak := int(np.abs(scores).argmax())]) >= 1:
        sign = np.sign(scores[peak])
        usual = cable.diameters[peak] - depths[peak]
        first, last = _run((cable.diameters - usual) / depths[peak] > FOOT, peak)
        first, last = max(first - 1, 0), min(last + 1, len(scores) - 1)
        shape: Shape = (
            "neck" if sign < 0 else "blob" if depths[peak] > SEARCH * cable.diameter else "lump"
        )
        found.append(
            Findings.one(
                *_slivers(framed, cable, first, last, sign),
                abs(scores[peak]),
                sign * contrast,
                shape,
            )
        )
        scores[first : last + 1] = 0
    left = broken.copy()
    while left.any():
        first, last = _run(left, int(left.argmax()))
        left[first : last + 1] = False
        columns = _columns(framed, cable, first, last)
        missing = _between(
            framed, columns, *(resampled(columns, cable.along, edge) for edge in cable.edges)
        )
        found.append(Findings.one(*missing, BREAK_SCORE, -contrast, "break"))
    shortest = max(WHISKER_PX, SIGMAS * cable.jitter) / strictness
    for side, look in enumerate(cable.looks):
        clear = look.width / 2 + 2 * cable.jitter + 1
        edge = resampled(np.arange(framed.view.shape[1]), cable.along, cable.edges[side])
        level = max(abs(contrast) / 3, 3 * look.noise)
        for x, y, reach in _whiskers(
            framed.view, edge, 2 * side - 1, clear, 2 * cable.room[side] - 2 * clear, level, ignored
        ):
            worst = max(worst, reach / shortest)
            if reach >= shortest:
                found.append(
                    Findings.one(*framed.to_frame(x, y), reach / shortest, contrast, "whisker")
                )
    return found, worst


@kernel
def _contrast(profile: Array, backdrop: Array) -> float:
    """How far the cable's usual colour lies from the backdrop's; negative if it is darker."""
    rows = range(0, len(profile), len(profile) // SAMPLED_ROWS + 1)
    lighter = median(np.array([grey(row_of(profile, r)) for r in rows])) > grey(backdrop)
    return median(np.array([distance(row_of(profile, r), backdrop) for r in rows])) * (
        1 if lighter else -1
    )


@kernel
def _bulges(
    diameters: Array, judged: Array, usual: float, spacing: float, doubt: float
) -> tuple[Array, Array]:
    """Per station: the score, negative for a neck, and the change of diameter behind it."""
    count = len(diameters)
    scores, depths = np.zeros(count), np.zeros(count)
    known = np.where(judged, diameters, usual)
    lag = max(usual / 8, SHORTEST_PX)
    while lag < 2 * count * spacing:
        far = min(int(lag / spacing) + 1, count)
        near = min(far, count // 4)
        own = (
            MAD_TO_SIGMA
            * median(
                np.abs(
                    known[2 * near :] + known[: count - 2 * near] - 2 * known[near : count - near]
                )
            )
            / 2
        )
        share = min(SUDDEN + OVER_A_DIAMETER * (lag / usual) ** 2, GRADUAL)
        limit = max(share * usual, SMALLEST_PX) + doubt
        if lag < usual:
            limit = max(limit, SIGMAS * own)
        for k in range(count):
            # Past the frame's end the cable is taken to be as usual.
            before = known[k] - (known[k - far] if k >= far else usual)
            after = known[k] - (known[k + far] if k + far < count else usual)
            excess, sides = known[k] - usual, 1 + (k < far or k + far >= count) * (lag < usual)
            depth = min(before, after) if excess > 0 else max(before, after)
            if depth * excess > 0 and abs(depth) / limit / sides > abs(scores[k]):
                scores[k] = depth / limit / sides
            if depth * excess > 0 and abs(depth) > max(abs(depths[k]), limit * sides / 2):
                depths[k] = depth
        lag *= 1.5
    return scores, np.where(depths == 0, scores, depths)


def _run(inside: Array, index: int) -> tuple[int, int]:
    gaps = np.flatnonzero(~inside)
    return int(gaps[gaps < index].max(initial=-1)) + 1, int(
        gaps[gaps > index].min(initial=len(inside))
    ) - 1


def _columns(framed: Framed, cable: Cable, first: int, last: int) -> Array:
    length, count = framed.view.shape[1], len(cable.along)
    return np.arange(first * length // count, (last + 1) * length // count)


def _slivers(
    framed: Framed, cable: Cable, first: int, last: int, sign: float
) -> tuple[Array, Array]:
    """The pixels between each edge and where it should have run."""
    columns, outward = _columns(framed, cable, first, last), np.array([[-1], [1]])
    edges = np.array([resampled(columns, cable.along, edge) for edge in cable.edges])
    ends = edges[:, [0, -1]]
    for end, cut_off in enumerate((first == 0, last == len(cable.along) - 1)):
        if cut_off:
            ends[:, end] = ends[:, end].mean() + outward[:, 0] * cable.diameter / 2
    sound = ends[:, :1] + np.diff(ends) * np.linspace(0, 1, len(columns))
    moved = sign * outward * (edges - sound)
    parts = []
    for side in np.flatnonzero(np.abs(moved).max(axis=1) >= np.abs(moved).max() / 3):
        # It was measured, so where it moved most the edge itself is reported, however thin.
        reported = np.maximum(moved[side], np.abs(moved[side]) >= np.abs(moved[side]).max() / 2)
        other = sound[side] + sign * outward[side] * reported
        parts.append(
            _between(
                framed, columns, np.minimum(sound[side], other), np.maximum(sound[side], other)
            )
        )
    x, y = map(np.concatenate, zip(*parts, strict=True))
    return x, y


def _between(framed: Framed, columns: Array, upper: Array, lower: Array) -> tuple[Array, Array]:
    first, end = (np.ceil(edge).astype(int).clip(0, len(framed.view)) for edge in (upper, lower))
    counts = (end - first).clip(0)
    rows = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
    return framed.to_frame(np.repeat(columns, counts), rows)


@inlined
def _beside(view: Array, edge: Array, x: int, offset: float) -> Colour:
    return cell(view, min(max(int(edge[x] + offset + 0.5), 0), len(view) - 1), x)


@kernel
def _stands_out(view: Array, edge: Array, x: int, offset: float, level: float) -> bool:
    """Whether a pixel differs from those before and after it, as far from the cable."""
    own, last = _beside(view, edge, x, offset), view.shape[1] - 1
    before = x - WHISKER_PX if x >= WHISKER_PX else min(x + 2 * WHISKER_PX, last)
    after = x + WHISKER_PX if x + WHISKER_PX <= last else max(x - 2 * WHISKER_PX, 0)
    nearer = min(
        distance(own, _beside(view, edge, before, offset)),
        distance(own, _beside(view, edge, after, offset)),
    )
    return bool(nearer >= level) and bool(0 <= edge[x] + offset + 0.5 < len(view))


@kernel
def _whiskers(
    view: Array, edge: Array, outward: int, clear: float, room: float, level: float, ignored: Array
) -> list[tuple[Array, Array, float]]:
    """The columns, rows and reach of all that grows from an edge and is 2 px thick or more."""
    breadth, length = view.shape[:2]
    depths = int(min(room, breadth))
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), 0.0) for _ in range(0)]
    seen = {-1}
    for start in range(length - 1 if depths > 1 else 0):
        if not _stands_out(view, edge, start, outward * clear, level) or start in seen:
            continue
        waiting, columns, rows, reach = [start], [0][:0], [0][:0], 0
        seen.add(start)
        while waiting:
            depth, x = divmod(waiting.pop(), length)
            offset = outward * (clear + depth)
            y = int(edge[x] + offset + 0.5)
            standing = 0  # Both pixels of this row count double, so one of the next may be missing.
            for n in range(4):
                standing += (2 - n // 2) * _stands_out(
                    view, edge, x + n % 2, offset + outward * (n // 2), level
                )
            if standing < 5 or (ignored.size and ignored[y, x]):
                continue
            columns += [x, x + 1]
            rows += [y, y]
            reach = max(reach, depth)
            for deeper in range(max(depth - 1, 0), min(depth + 2, depths)):
                for beside in range(max(x - 2, 0), min(x + 3, length - 1)):
                    if deeper * length + beside not in seen:
                        seen.add(deeper * length + beside)
                        waiting.append(deeper * length + beside)
        if columns:
            found.append((np.array(columns), np.array(rows), reach + clear))
    return found
