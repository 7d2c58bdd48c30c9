"""The real server under strain, on loopback and for a bounded time. Needs two quiet cores.

python benchmarks/load.py CORPORA [overload] [fairness] [memory] [faults] [extremes]
"""

import asyncio
import itertools
import json
import os
import socket
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
from inputs import CLIENT_CORE, ON_SERVER_CORE, percentile, row, sample_sentences
from serving import serving, wait_until

import twigline


def request_bytes(body):
    if body is None:
        return b"GET /health HTTP/1.1\r\nHost: x\r\n\r\n"
    data = json.dumps(body).encode()
    return b"POST /v1/parse HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data)


class Client:
    """Light enough to overload the server from one core. It opens connections as it needs them."""

    def __init__(self, server):
        self.port, self.idle = server.port, []

    async def send(self, body=None):
        """The status, the reply and the seconds taken. With no body, it asks for /health."""
        began = time.perf_counter()
        pair = (
            self.idle.pop() if self.idle else await asyncio.open_connection("127.0.0.1", self.port)
        )
        pair[1].write(request_bytes(body))
        head = await pair[0].readuntil(b"\r\n\r\n")
        reply = await pair[0].readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if b"connection: close" in head:
            pair[1].close()
        else:
            self.idle.append(pair)
        return int(head[9:12]), reply, time.perf_counter() - began

    async def latencies(self, bodies, busy):
        times = []
        while not busy.done():
            status, _, taken = await self.send(next(bodies))
            assert status == 200
            times.append(1000 * taken)
            await asyncio.sleep(0.01)
        return times

    async def closed_loop(self, bodies, connections):
        async def drive():
            for body in bodies:
                assert (await self.send(body))[0] == 200

        await asyncio.gather(*(drive() for _ in range(connections)))


def megabytes(server, field="VmRSS"):
    with open(f"/proc/{server.process.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith(field)) // 1024


def groups_of(size, items):
    return [items[at : at + size] for at in range(0, len(items), size)]


async def overload():
    for size in (64, 8):
        await overload_with(size)


async def overload_with(size, duration=60):
    some = SENTENCES[:6400]
    expected = groups_of(size, [str(s.tree) for s in twigline.load().parse_sentences(some)])
    bodies = [{"sentences": group} for group in groups_of(size, some)]
    with serving(prefix=ON_SERVER_CORE) as server:
        client, began = Client(server), time.perf_counter()
        await client.closed_loop(iter(bodies * 3), 64)
        peak = 3 * len(bodies) / (time.perf_counter() - began)
        statuses, began = Counter(), time.perf_counter()

        async def one(index):
            status, reply, _ = await client.send(bodies[index])
            if status == 200:
                assert [each["tree"] for each in json.loads(reply)["sentences"]] == expected[index]
            statuses[status] += 1

        async def flood():
            async with asyncio.TaskGroup() as tasks:
                for number in range(int(3 * peak * duration)):
                    if (early := began + number / (3 * peak) - time.perf_counter()) > 0:
                        await asyncio.sleep(early)
                    tasks.create_task(one(number % len(bodies)))

        health = await Client(server).latencies(
            itertools.repeat(None), asyncio.create_task(flood())
        )
        share = statuses[200] / (time.perf_counter() - began) / peak
        row(
            f"{3 * peak:,.0f} requests/s of {size} sentences (3× capacity) for {duration} s",
            f"{dict(statuses)}, every 200 correct, {share:.0%} of peak throughput, "
            f"/health p99 {percentile(health, 0.99):.0f} ms, peak {megabytes(server, 'VmHWM')} MB",
        )


async def fairness():
    bodies = itertools.cycle({"text": each} for each in SENTENCES[:1000])
    tokens = " ".join(SENTENCES[:200]).split()[:1000]
    with serving(prefix=ON_SERVER_CORE) as server:
        for title, body in [
            ("a 1,000-token sentence on `accurate`", {"tokens": [tokens], "model": "accurate"}),
            ("a 3 MB document", {"text": " ".join(SENTENCES)[:3_000_000]}),
        ]:
            busy = asyncio.create_task(Client(server).send(body))
            times = await Client(server).latencies(bodies, busy)
            status, _, taken = busy.result()
            row(
                f"One-sentence requests beside {title}",
                f"p99 {percentile(times, 0.99):.1f} ms; it got {status} in {taken:.1f} s, "
                f"peak {megabytes(server, 'VmHWM')} MB",
            )


async def memory():
    def fresh(first, count):
        for at in range(first, first + count, 100):
            names = ("".join(chr(97 + int(digit)) for digit in str(n)) for n in range(at, at + 100))
            yield {"sentences": [f"Item zq{name} arrived." for name in names]}

    began = time.perf_counter()
    with serving(prefix=ON_SERVER_CORE) as server:
        row("Ready after", f"{time.perf_counter() - began:.1f} s, at {megabytes(server)} MB")
        client, sizes = Client(server), []
        await client.send({"sentences": SENTENCES[:300], "model": "accurate"})
        for first in range(0, 1_000_000, 200_000):
            await client.closed_loop(fresh(first, 200_000), 8)
            sizes.append(megabytes(server))
        row("Memory after each 200,000 sentences of new words", f"{sizes} MB")


async def faults():
    body = {"sentences": SENTENCES[:64]}
    with serving(prefix=ON_SERVER_CORE, drain_seconds=1) as server:
        process, states = psutil.Process(server.process.pid), []
        for _ in range(3):
            for number in range(1000):
                with socket.create_connection(("127.0.0.1", server.port)) as connection:
                    connection.sendall(request_bytes(body)[: None if number % 2 else 500])
            await asyncio.sleep(1)
            wait_until(lambda: server.metric("twigline_queue_depth") == 0)
            states.append((megabytes(server), process.num_fds()))
        row("Megabytes and open files after each 1,000 hang-ups", states)

        outcomes = Counter()

        async def drive():
            client = Client(server)
            with suppress(ConnectionRefusedError):
                while True:
                    try:
                        outcomes[(await client.send(body))[0]] += 1
                    except (asyncio.IncompleteReadError, ConnectionResetError):
                        outcomes["lost"] += 1

        asyncio.get_running_loop().call_later(3, server.process.terminate)
        await asyncio.wait_for(asyncio.gather(*(drive() for _ in range(32))), 60)
        row("SIGTERM under 32 clients", f"{dict(outcomes)}, exit status {server.process.wait()}")


async def extremes():
    with serving(prefix=ON_SERVER_CORE) as server:
        client = Client(server)
        for title, unit in [
            ("One token", "x"),
            ("No full stop", "the cat "),
            ("Brackets", "("),
            ("Quotes", '"'),
        ]:
            results = []
            for field, size in [("text", 100_000), ("text", 1_000_000), ("sentences", 1_000_000)]:
                text = unit * (size // len(unit))
                status, _, taken = await client.send({field: text if field == "text" else [text]})
                results.append(f"{field} {size / 1e6:g} MB: {status} in {taken:.2f} s")
            row(title, "; ".join(results))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (overload, fairness, memory, faults, extremes)}
    SENTENCES = sample_sentences(sys.argv[1], 40_000)
    os.sched_setaffinity(0, {CLIENT_CORE})
    for name in sys.argv[2:] or PARTS:
        asyncio.run(PARTS[name]())
