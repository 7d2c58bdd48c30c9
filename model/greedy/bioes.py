"""BIOES tags, and the best feasible path through a row of ancestors.

With L labels there are 4L + 1 tags, ordered so that two useful sets are contiguous:

    B...B  S...S  O  E...E  I...I
    |-- may open --|
           |-- may close --|

On a feasible path, `B` and `I` go on to `I` or `E` of the same label, `S` stands only on a word,
and there is at least one chunk. The last two rules make every parse end. For transitions, the
edges of a row count as `O`.
"""

from typing import Any, NamedTuple

import numpy as np

from twigline.model.arrays import Array, Floats, Ints
from twigline.model.compiled import compiled

_NEVER = np.float32(-1e30)


class Lattice(NamedTuple):
    """Rows end to end. Several places may share one row of scores."""

    score_rows: Ints  # [places]
    is_word: Array  # [places]
    bounds: Ints  # [rows + 1]


def tag_count(labels: int) -> int:
    return 4 * labels + 1


def tag_names(labels: list[str]) -> list[str]:
    begin, single, end, inside = ([f"{prefix}-{label}" for label in labels] for prefix in "BSEI")
    return [*begin, *single, "O", *end, *inside]


@compiled
def offsets(tags: int) -> tuple[int, int, int, int]:
    """Where S, O, E and I start. B starts at 0, so the first is also the number of labels."""
    labels = tags // 4
    return labels, 2 * labels, 2 * labels + 1, 3 * labels + 1


@compiled
def unsigned_offsets(tags: int) -> tuple[Any, Any, Any, Any]:
    """Unsigned indices need no check for wrapping round, which lets loops vectorise."""
    single, outside, end, inside = offsets(tags)
    return np.uint64(single), np.uint64(outside), np.uint64(end), np.uint64(inside)


def within_chunks(transitions: Floats) -> Floats:
    """[4, labels]: the transitions B to E, I to E, B to I and I to I."""
    labels, _, end, inside = offsets(len(transitions))
    own = np.arange(labels)
    within: Floats = transitions[
        own + np.array([[0], [inside], [0], [inside]]),
        own + np.array([[end], [end], [inside], [inside]]),
    ]
    return within


class Viterbi:
    def __init__(self, transitions: Floats) -> None:
        self._transitions = np.ascontiguousarray(transitions, np.float32)
        self._within = within_chunks(self._transitions)
        single, _, end, inside = offsets(len(transitions))
        between = self._transitions[single:inside, :end]
        # The most that a closing tag can gain on any other by its next transition. Those that
        # trail the leader by more are skipped, which changes no result.
        self._reach = (between - between.min(axis=0)).max(axis=1)

    def __call__(self, scores: Floats, lattice: Lattice) -> Ints:
        return _best_paths(scores, *lattice, self._transitions, self._within, self._reach)


@compiled
def _best_paths(
    scores: Floats,
    score_rows: Ints,
    is_word: Array,
    bounds: Ints,
    transitions: Floats,
    within: Floats,
    reach: Floats,
) -> Ints:
    tags = len(transitions)
    single, outside, end, inside = unsigned_offsets(tags)
    longest = 0
    for row in range(len(bounds) - 1):
        longest = max(longest, bounds[row + 1] - bounds[row])
    best = np.full((longest + 1, tags), _NEVER)  # Over prefixes that have a chunk.
    chunkless = np.zeros(longest + 1, np.float32)
    rivals = np.empty((longest + 1, end), np.uint32)  # The closing tags not skipped.
    rival_counts = np.zeros(longest + 1, np.int64)
    path = np.empty(len(score_rows), np.int64)

    for row in range(len(bounds) - 1):
        first, length = bounds[row], bounds[row + 1] - bounds[row]
        for step in range(length):
            before, now = np.uint64(step), np.uint64(step + 1)
            own = np.uint64(score_rows[first + step])
            so_far = chunkless[before]
            for tag in range(outside):
                best[now, tag] = so_far + transitions[outside, tag]
            best[now, outside] = _NEVER
            chunkless[now] = so_far + transitions[outside, outside] + scores[own, outside]
            for rival in range(rival_counts[before]):
                source = rivals[before, rival]
                so_far = best[before, source]
                for tag in range(end):
                    best[now, tag] = max(best[now, tag], so_far + transitions[source, tag])
            for label in range(single):
                begun, going = best[before, label], best[before, inside + label]
                best[now, end + label] = max(begun + within[0, label], going + within[1, label])
            for label in range(single):
                begun, going = best[before, label], best[before, inside + label]
                best[now, inside + label] = max(begun + within[2, label], going + within[3, label])
            for tag in range(np.uint64(tags)):
                best[now, tag] += scores[own, tag]
            if not is_word[first + step]:
                for label in range(single):
                    best[now, single + label] = _NEVER
            leader, count = _NEVER, 0
            for closing in range(end):
                leader = max(leader, best[now, single + closing])
            if leader > _NEVER:
                for closing in range(end):
                    if best[now, single + closing] + reach[closing] >= leader:
                        rivals[now, count] = single + closing
                        count += 1
            rival_counts[now] = count

        tag, has_chunk = outside, True
        for step in range(length, 0, -1):
            if has_chunk and tag >= end:
                label, kind = (tag - end, 0) if tag < inside else (tag - inside, 2)
                begun = best[step, label] + within[kind, label]
                going = best[step, inside + label] + within[kind + 1, label]
                tag = label if begun >= going else inside + label
            elif has_chunk:
                top, choice, has_chunk = _NEVER, outside, False
                if tag != outside:
                    top = chunkless[step] + transitions[outside, tag]
                for rival in range(rival_counts[step]):
                    source = rivals[step, rival]
                    if best[step, source] + transitions[source, tag] > top:
                        top = best[step, source] + transitions[source, tag]
                        choice, has_chunk = np.uint64(source), True
                tag = choice
            path[first + step - 1] = tag
    return path
