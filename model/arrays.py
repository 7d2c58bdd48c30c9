"""Flat arrays for ragged data: item `i` owns positions `bounds[i]` to `bounds[i + 1]`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bytes: TypeAlias = NDArray[np.uint8]


def ints(values: Sequence[int] | Sequence[Sequence[int]] | Array) -> Ints:
    return np.asarray(values, dtype=np.int64)


def bounds_of(lengths: Sequence[int] | Array) -> Ints:
    """[2, 3] -> [0, 2, 5]"""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(ints(lengths), out=bounds[1:])
    return bounds


def ranges(starts: Ints, ends: Ints) -> Ints:
    """[7, 2], [9, 5] -> [7, 8, 2, 3, 4]"""
    bounds = bounds_of(ends - starts)
    positions: Ints = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], ends - starts)
    return positions


def utf8(text: str) -> Bytes:
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)


def log_sum_exp(scores: Floats) -> Floats:
    """Along the last axis."""
    top = scores.max(axis=-1)
    total: Floats = top + np.log(np.exp(scores - top[..., None]).sum(axis=-1))
    return total
