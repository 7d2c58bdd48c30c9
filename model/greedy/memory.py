"""How the encoder's layers see the rest of a sentence.

Each channel keeps a running average of the words' values, and each word decides how much of the
past to keep. Half the channels read forwards and half backwards. A word sees the average as it
stood before reaching it, so a channel that keeps nothing gives the neighbouring word.

The matrix products stay in ONNX Runtime, over all words at once; only this scan is sequential.
"""

import numpy as np

from twigline.model.arrays import Floats, Ints
from twigline.model.compiled import compiled

_HALF, _ONE = np.float32(0.5), np.float32(1)


@compiled
def keep_share(gate: float) -> float:
    """A sigmoid that vectorises."""
    share: float = _HALF + _HALF * gate / np.sqrt(_ONE + gate * gate)
    return share


@compiled
def recall(signals: Floats, word_bounds: Ints) -> Floats:
    """[words, gates + values] -> [words, channels]"""
    channels = np.uint64(signals.shape[1] // 2)
    half = np.uint64(signals.shape[1] // 4)
    memories = np.empty((len(signals), signals.shape[1] // 2), np.float32)
    running = np.empty(half, np.float32)
    for sentence in range(len(word_bounds) - 1):
        first, last = word_bounds[sentence], word_bounds[sentence + 1] - 1
        for offset in (np.uint64(0), half):
            running[:] = 0
            for step in range(last - first + 1):
                word = np.uint64(last - step if offset else first + step)
                for channel in range(half):
                    value = signals[word, channels + offset + channel]
                    keep = keep_share(signals[word, offset + channel])
                    memories[word, offset + channel] = running[channel]
                    running[channel] = value + keep * (running[channel] - value)
    return memories
