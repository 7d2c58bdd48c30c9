"""The one way from any route to a model: admission, a lane, and the wait for the result."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from twigline.model.errors import InputError
from twigline.model.options import Options, check_chart_options
from twigline.model.parser import Parser
from twigline.model.records import parse_record
from twigline.service import metrics
from twigline.service.batcher import Batcher, Job, Render
from twigline.service.refusals import Refusal
from twigline.service.settings import Settings
from twigline.service.work import Work, joined, text_work

_SHORT_TOKENS = 120
_SHORT_LANE_SHARE = 10  # Those who send a sentence expect its tree soon, or a refusal at once.
_CHART_COST = 15  # What a chart model's token counts for, against a greedy model's.
_LEAST_CHARGE = 10  # A request costs something, however little it holds.
_WATCH_AFTER_SECONDS = 0.05  # Most replies come sooner than a watching task would pay for itself.


class Lane:
    """A batcher, and the count of the work admitted to it. Used only from the event loop."""

    def __init__(self, parser: Parser, name: str, limit: int, batch_tokens: int) -> None:
        self.batcher = Batcher(parser, name, batch_tokens)
        self._limit, self._charged = limit, 0
        self._depth = metrics.QUEUE_DEPTH.labels(parser.name, name)
        self._tokens = metrics.QUEUED_TOKENS.labels(parser.name, name)

    async def run(self, job: Job, tokens: int) -> list[bytes]:
        # Jobs take turns, so even the largest leaves room for others.
        charge = min(max(tokens, _LEAST_CHARGE), -(-self._limit // 2))
        if self._charged + charge > self._limit:
            raise Refusal(429, "The queue is full. Try again after the time in Retry-After.")
        self._charged += charge
        self._depth.inc()
        self._tokens.inc(tokens)
        try:
            self.batcher.submit(job)
            return await job.reply
        except BaseException:
            self.batcher.withdraw(job)
            raise
        finally:
            self._charged -= charge
            self._depth.dec()
            self._tokens.dec(tokens)


class Dispatcher:
    """Each model has a lane for short requests and one for long, so neither waits for the other."""

    def __init__(self, parsers: Sequence[Parser], settings: Settings) -> None:
        self.settings = settings
        self.parsers = {parser.name: parser for parser in parsers}
        self.is_warm = self.is_draining = self._failed_to_warm = False
        self._default = parsers[0]
        charts = [parser.name for parser in parsers if parser.engine.has_chart]
        self._chart_model = charts[0] if charts else "accurate, which this server has not loaded"
        self._lanes: dict[tuple[str, bool], Lane] = {}
        for parser in parsers:
            cost = _CHART_COST if parser.engine.has_chart else 1
            limit, batch = settings.max_queued_tokens // cost, settings.batch_tokens
            self._lanes[parser.name, False] = Lane(parser, "long", limit + 1, batch)
            self._lanes[parser.name, True] = Lane(
                parser, "short", limit // _SHORT_LANE_SHARE + 1, batch // cost + 1
            )

    @property
    def is_healthy(self) -> bool:
        return not self._failed_to_warm and all(each.batcher.alive for each in self._lanes.values())

    def parser(self, name: str | None) -> Parser:
        if name is None:
            return self._default
        if name not in self.parsers:
            raise InputError(f"model: choose one of {', '.join(self.parsers)}.")
        return self.parsers[name]

    def check(self, parser: Parser, options: Options, *, has_constraints: bool) -> None:
        constraints = () if has_constraints else None
        check_chart_options(parser.engine.has_chart, options, [], constraints, 0, self._chart_model)

    async def run(
        self,
        parser: Parser,
        work: Work,
        options: Options,
        render: Render,
        client_left: Callable[[], Awaitable[object]],
    ) -> list[bytes]:
        """The rendered sentences, in chunks. Cancelling this stops the work."""
        loop = asyncio.get_running_loop()
        job = Job(work.pieces, options, render, self.settings.max_reply_bytes, loop.create_future())
        # Each further tree counts for a quarter of the first.
        tokens = work.tokens * (3 + (options.k or 1)) // 4
        lane = self._lanes[parser.name, tokens <= _SHORT_TOKENS]

        async def watch() -> None:
            await client_left()
            if not job.reply.done():
                job.reply.set_exception(Refusal(499, "The client closed the connection."))

        watchers: list[asyncio.Task[None]] = []
        timer = loop.call_later(
            _WATCH_AFTER_SECONDS, lambda: watchers.append(loop.create_task(watch()))
        )
        try:
            return await lane.run(job, tokens)
        finally:
            timer.cancel()
            for watcher in watchers:
                watcher.cancel()
            job.chunks = []  # An exception's traceback would keep them until the next collection.

    def warm_up(self) -> None:
        """Loads the compiled loops, or compiles them. Requests that come sooner simply wait."""
        try:
            for parser in self.parsers.values():
                for options in (Options(), Options(True, 2 if parser.engine.has_chart else None)):
                    segments = joined(text_work("Birds sing. So do we.", 100).pieces)
                    for sentence in parser.parse_segments(segments, options):
                        parse_record(sentence, ["constituents"])
        except Exception:
            self._failed_to_warm = True
            raise
        self.is_warm = True

    def stop(self) -> None:
        for lane in self._lanes.values():
            lane.batcher.stop()
