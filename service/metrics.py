"""Prometheus metrics. Every label comes from a fixed set, never from a request."""

import os
from pathlib import Path

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)

_SECONDS = (
    *(0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5),
    *(1, 2.5, 5, 10, 30, 120),
)
_LANE = ("model", "lane")

REQUESTS = Counter("twigline_requests", "Requests answered", ["route", "status"])
ERRORS = Counter("twigline_errors", "Requests refused or failed", ["code"])
REQUEST_SECONDS = Histogram(
    "twigline_request_seconds", "From a request's arrival to its reply", ["route"], buckets=_SECONDS
)
QUEUE_SECONDS = Histogram(
    "twigline_queue_seconds", "From admission to a request's first batch", _LANE, buckets=_SECONDS
)
INFERENCE_SECONDS = Histogram(
    "twigline_inference_seconds", "Time to parse one batch", _LANE, buckets=_SECONDS
)
BATCH_SIZE = Histogram(
    "twigline_batch_size", "Requests in one batch", _LANE, buckets=[2**n for n in range(9)]
)
SENTENCES = Counter("twigline_sentences", "Sentences parsed", ["model"])
TOKENS = Counter("twigline_tokens", "Tokens parsed", ["model"])
QUEUE_DEPTH = Gauge(
    "twigline_queue_depth", "Requests admitted and unanswered", _LANE, multiprocess_mode="livesum"
)
QUEUED_TOKENS = Gauge(
    "twigline_queued_tokens", "Their estimated tokens", _LANE, multiprocess_mode="livesum"
)

_SHARED = os.environ.get("PROMETHEUS_MULTIPROC_DIR")


def exposition() -> bytes:
    if not _SHARED:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def forget_dead_workers() -> None:
    """A killed worker leaves its gauges behind, and its replacement clears them."""
    for path in Path(_SHARED).glob("gauge_live*.db") if _SHARED and os.name == "posix" else ():
        process = int(path.stem.rpartition("_")[2])
        try:
            os.kill(process, 0)  # Only asks whether it exists.
        except ProcessLookupError:
            path.unlink(missing_ok=True)
