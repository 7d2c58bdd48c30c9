"""What the benchmarks share: their sentences, their cores and their timer."""

import os
import random
import statistics
import time
from pathlib import Path

SERVER_CORE, CLIENT_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
ALL_CORES = os.sched_getaffinity(0)
ON_SERVER_CORE = ["taskset", "-c", str(SERVER_CORE)]


def sample_sentences(corpora, count):
    """Drawn evenly from all the unlabelled text, in its natural mix of lengths and genres."""
    files = sorted(Path(corpora, "text").glob("*/*.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").split("\n") if line]
    return random.Random(0).sample(lines, count)


def seconds(action, repeats=3):
    """The median of a few runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def percentile(values, share):
    return sorted(values)[int(share * (len(values) - 1))]


def row(what, result):
    print(f"| {what} | {result} |", flush=True)
