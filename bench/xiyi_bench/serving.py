"""Classification over HTTP: against FastAPI with the pipeline, and against static batches."""

import json
import statistics
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from . import servers
from .passes import HYPOTHESIS
from .servers import Route, Tally, by_p99, by_rate, tally
from .setting import WORK, Comparison, Figure, Setting

DYNAMIC = "xiyi, dynamic batching"
PIPELINE = "FastAPI, transformers pipeline"
CONFIGS: dict[str, dict[str, object]] = {
    DYNAMIC: {},
    "xiyi, batches of 1": {"batching": {"max_batch_size": 1}},
    "xiyi, batches of 8": {
        "batching": {"max_batch_size": 8, "queue_delay_microseconds": 2_000_000},
        "batch_tokens": 4096,
    },
}
# Enough to have a full batch waiting. The pipeline takes one request at a time.
CLIENTS = dict.fromkeys(CONFIGS, 32) | {PIPELINE: 2}
# Shares of the rate at saturation.
LOW = 0.2
HIGH = 0.7
TURNS = 3


def start(setting: Setting, stack: ExitStack) -> dict[str, Route]:
    """The servers, checked and warm."""
    ports = {}
    for number, (name, config) in enumerate(CONFIGS.items()):
        path = WORK / f"serving-{number}.json"
        path.write_text(json.dumps({"threads": setting.threads, **config}))
        ports[name] = stack.enter_context(servers.xiyi("--config", path))
    ports[PIPELINE] = stack.enter_context(
        servers.fastapi(
            "zero_shot", 1, model=setting.model, threads=setting.threads, template=HYPOTHESIS
        )
    )
    classes = setting.samples.classes
    bodies = [{"text": text, "labels": classes} for text, _ in setting.samples.headlines]
    routes = {name: Route(port, "/v1/classify", bodies) for name, port in ports.items()}
    for name, route in routes.items():
        if route.post(bodies[0])["results"][0]["type"] not in classes:
            raise RuntimeError(f"{name} gave no class")
        route.load(setting.seconds / 10, concurrency=CLIENTS[name])
    return routes


def at_rate(routes: dict[str, Route], rate: float, seconds: float) -> dict[str, Tally]:
    loads = {name: partial(route.load, seconds) for name, route in routes.items()}
    return tally(loads, TURNS, rate=rate)


def lone_request(setting: Setting, route: Route) -> Comparison:
    """The model's time varies by more than the server takes, so subtracting it would tell nothing.

    What lies outside Server-Timing is measured on real texts. What lies inside is bounded by the
    Server-Timing of a blank text, which runs no model. They alternate, so caches are as cold.
    """
    bodies = [each for body in route.bodies for each in (body, body | {"text": " "})]
    report = replace(route, bodies=bodies).load(2 * setting.seconds, concurrency=1)
    trips, inside = report["samples"]["latency_ms"], report["samples"]["server_ms"]
    if len(trips) != report["requests"]:
        raise RuntimeError(f"lone requests failed: {report['statuses']}")
    outside = statistics.median(a - b for a, b in zip(trips[::2], inside[::2], strict=True))
    blank = statistics.median(inside[1::2])
    details = {
        "Outside Server-Timing, ms": outside,
        "Inside it, blank text, ms": blank,
        "Whole round trip, ms": statistics.median(trips[::2]),
        "Requests": len(trips),
    }
    figure = Figure(DYNAMIC, outside + blank, details=details)
    return Comparison("The server's part of a lone request", "ms", [figure])


def compare(setting: Setting) -> list[Comparison]:
    seconds = setting.seconds
    title = f"{len(setting.samples.classes)} classes"
    with ExitStack() as stack:
        routes = start(setting, stack)
        loads = {
            name: partial(route.load, seconds, concurrency=CLIENTS[name])
            for name, route in routes.items()
        }
        saturated = tally(loads, TURNS)
        comparisons = [by_rate(f"{title}, saturated", saturated)]

        # Longer, since the pipeline's rate gives so few requests.
        slow = HIGH * saturated[PIPELINE].rate
        alike = at_rate({name: routes[name] for name in (DYNAMIC, PIPELINE)}, slow, 4 * seconds)
        comparisons.append(by_p99(f"{title}, {slow:.2f} a second", alike))

        batched = {}
        for share in (LOW, HIGH):
            rate = share * saturated[DYNAMIC].rate
            batched[share] = at_rate({name: routes[name] for name in CONFIGS}, rate, 1.5 * seconds)
            comparisons.append(by_p99(f"{title}, {rate:.1f} a second", batched[share]))

        own = {DYNAMIC: batched[HIGH][DYNAMIC], PIPELINE: alike[PIPELINE]}
        comparisons.append(by_p99(f"{title}, each at {HIGH:.0%} of its saturation", own))
        return [*comparisons, lone_request(setting, routes[DYNAMIC])]
