"""The chart engine over a transformer, whose cost is one span score for each pair of fences."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import orjson

from twigline.model.arrays import Floats, Ints, ints
from twigline.model.chart.engine import Chart, ChartEngine, ScoredSpans, score_spans
from twigline.model.chart.pieces import Pieces, PieceSplitter, first_fences
from twigline.model.engine import Constraints, Parts

_WINDOW = 256  # Pieces. Training sentences seldom reach further.
_PIECES_AT_ONCE = 384
# Rows are padded by their own length alone, so no sum depends on what else is in the batch.
_PADDED_TO = 4


class SpanEngine(ChartEngine):
    def __init__(self, parts: Parts) -> None:
        self._networks = parts.networks
        self._splitter = PieceSplitter(orjson.dumps(parts.tables["tokenizer"]).decode())
        self._window: int = min(parts.tables["settings"]["window"], _WINDOW)

    def charts(
        self, words: Sequence[str], word_bounds: Ints, constraints: Sequence[Constraints]
    ) -> Iterator[Chart]:
        pieces = self._splitter(words, word_bounds)
        tag_scores, as_start, as_end = self._networks["words"](
            self._encode(pieces), pieces.word_edges
        )
        tags = tag_scores.argmax(axis=1)
        for first, length in zip(first_fences(word_bounds), np.diff(word_bounds), strict=True):
            fences = slice(first, first + length + 1)
            scores = score_spans(self._networks["spans"], as_start[fences], as_end[fences])
            yield ScoredSpans(scores, tags[fences][1:])

    def _encode(self, pieces: Pieces) -> Floats:
        windows = ints([*overlapping_windows(pieces.bounds.tolist(), self._window)])
        widths = -(-windows[:, 3] // _PADDED_TO) * _PADDED_TO
        states, places = [], []
        for width in np.unique(widths).tolist():
            alike, columns = windows[widths == width], np.arange(width)
            for rows in np.array_split(alike, -(-len(alike) // max(_PIECES_AT_ONCE // width, 1))):
                first, last, offset, length, keep_from, keep_to = rows.T[:, :, None]
                place = offset + columns
                chosen = np.where(columns == 0, first, np.where(columns >= length - 1, last, place))
                mask = np.where(columns < length, np.float32(0), np.float32(-1e4))[:, None, None]
                positions = np.tile(np.minimum(columns, self._window - 1), (len(rows), 1))
                (encoded,) = self._networks["encoder"](
                    pieces.ids[chosen], pieces.shapes[chosen], positions, mask
                )
                kept = (keep_from <= place) & (place < keep_to)
                states.append(encoded[kept.ravel()])
                places.append(place[kept])
        return np.concatenate(states)[np.argsort(np.concatenate(places))]


def overlapping_windows(bounds: list[int], size: int) -> Iterator[tuple[int, ...]]:
    """(first mark, last mark, offset, length, keep from, keep to), in pieces.

    A window's own first and last pieces give way to the sentence's marks. Each piece is kept from
    exactly one window, in which it has context on both sides.
    """
    margin = max(size // 8, 1)
    for first, end in pairwise(bounds):
        length, keep_from = min(end - first, size), first
        while keep_from < end:
            offset = min(max(keep_from - margin, first), end - length)
            keep_to = end if offset + length == end else offset + length - margin
            yield first, end - 1, offset, length, keep_from, keep_to
            keep_from = keep_to
