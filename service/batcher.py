"""A queue and a thread that merge concurrent jobs into batches. There is no HTTP here.

Jobs take turns a piece at a time, so a novel delays its neighbours by one piece. Nothing waits
for company: a batch is whatever has queued while the last one ran, up to a token budget.
"""

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from twigline.model.errors import LimitError
from twigline.model.options import Options, check_chart_options
from twigline.model.parser import Parser
from twigline.model.sentence import Sentence
from twigline.service import metrics
from twigline.service.refusals import Refusal
from twigline.service.work import Piece, joined

Render = Callable[[Sentence], bytes]


@dataclass(eq=False, slots=True)
class Job:
    """Sentences are rendered as they are parsed, so only the reply's bytes are kept."""

    pieces: Iterator[Piece]
    options: Options
    render: Render
    max_bytes: int
    reply: "asyncio.Future[list[bytes]]"
    queued_at: float = field(default_factory=time.perf_counter)
    upcoming: Piece | None = None
    chunks: list[bytes] = field(default_factory=list)
    size: int = 0
    sentences: int = 0
    error: Exception | None = None

    def take(self) -> Piece:
        """Looks one piece ahead, so that a job with one piece needs only one turn."""
        piece = self.upcoming or next(self.pieces)
        self.upcoming = next(self.pieces, None)
        if self.options.k:
            segments = joined([piece])
            check_chart_options(True, self.options, segments.lengths, None, self.sentences)
            return piece._replace(sentences=segments)
        return piece

    def add(self, sentences: list[Sentence]) -> None:
        rendered = []
        for sentence in sentences:
            rendered.append(self.render(sentence))
            self.size += len(rendered[-1])
            if self.size > self.max_bytes:
                raise LimitError(
                    f"The reply would pass {self.max_bytes:,} bytes at sentence "
                    f"{self.sentences}. Send less at once, or include less."
                )
            self.sentences += 1
        self.chunks.append(b"".join(rendered))


class Batcher:
    def __init__(self, parser: Parser, lane: str, batch_tokens: int) -> None:
        self._parser, self._batch_tokens = parser, batch_tokens
        self._queue: OrderedDict[Job, None] = OrderedDict()
        self._changed = threading.Condition(threading.Lock())
        self._loop = asyncio.get_running_loop()
        self._batch: list[Job] = []
        self.alive = True
        self._waits = metrics.QUEUE_SECONDS.labels(parser.name, lane)
        self._durations = metrics.INFERENCE_SECONDS.labels(parser.name, lane)
        self._sizes = metrics.BATCH_SIZE.labels(parser.name, lane)
        self._sentences = metrics.SENTENCES.labels(parser.name)
        self._tokens = metrics.TOKENS.labels(parser.name)
        self._thread = threading.Thread(target=self._run, name=f"{parser.name}-{lane}", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        with self._changed:
            if not self.alive:
                raise _stopped()
            if not self._queue:
                # Requests read in the same round of the event loop then share a batch.
                self._loop.call_soon(self._wake)
            self._queue[job] = None

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def withdraw(self, job: Job) -> None:
        """A piece that is being parsed is finished, and no other is begun."""
        job.reply.cancel()
        with self._changed:
            self._queue.pop(job, None)

    def stop(self) -> None:
        with self._changed:
            self.alive = False
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        try:
            while self._wait():
                self._turn()
        finally:  # However the thread ends, nobody is left waiting for it.
            with self._changed:
                self.alive, stranded = False, [*self._batch, *self._queue]
            for job in stranded:
                job.error = _stopped()
            if stranded:
                self._loop.call_soon_threadsafe(_settle, stranded)

    def _wait(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or not self.alive)
            return self.alive

    def _turn(self) -> None:
        for options, group in self._gather().items():
            self._parse(options, group)
        finished = []
        with self._changed:
            for job in self._batch:
                if job.error or not job.upcoming:
                    finished.append(job)
                elif not job.reply.done():
                    self._queue[job] = None
            self._batch = []
        if finished:
            self._loop.call_soon_threadsafe(_settle, finished)

    def _gather(self) -> dict[Options, list[tuple[Job, Piece]]]:
        groups: dict[Options, list[tuple[Job, Piece]]] = {}
        tokens = 0
        while tokens < self._batch_tokens:
            with self._changed:
                if not self._queue:
                    break
                job, _ = self._queue.popitem(last=False)
            self._batch.append(job)
            if not job.chunks:
                self._waits.observe(time.perf_counter() - job.queued_at)
            try:
                piece = job.take()
            except Exception as error:
                job.error, tokens = error, tokens + 1
                continue
            groups.setdefault(job.options, []).append((job, piece))
            tokens += piece.tokens + 1
        return groups

    def _parse(self, options: Options, group: list[tuple[Job, Piece]]) -> None:
        began, pieces = time.perf_counter(), [piece for _, piece in group]
        try:
            segments, constraints = joined(pieces), None
            if any(piece.constraints for piece in pieces):
                constraints = [
                    spans for each in pieces for spans in each.constraints or [()] * len(each.texts)
                ]
            sentences = self._parser.parse_segments(segments, options, constraints)
        except Exception as error:
            if len(group) == 1:
                group[0][0].error = error
            else:  # Only the job that caused it may fail.
                for member in group:
                    self._parse(options, [member])
            return
        self._durations.observe(time.perf_counter() - began)
        self._sizes.observe(len(group))
        self._sentences.inc(len(sentences))
        self._tokens.inc(len(segments.words))
        end = 0
        for job, piece in group:
            first, end = end, end + len(piece.texts)
            try:
                job.add(sentences[first:end])
            except Exception as error:
                job.error = error


def _settle(jobs: list[Job]) -> None:
    for job in jobs:
        if job.reply.done():
            continue
        if job.error:
            job.reply.set_exception(job.error)
        else:
            job.reply.set_result(job.chunks)


def _stopped() -> Refusal:
    return Refusal(503, "The batch worker has stopped. Try again, and restart this server.")
