"""Requests wait until they fill a batch, so no test here depends on timing."""

import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from . import models
from .models import waiting
from .serving import PATIENCE
from .triton import (
    PENDING,
    Client,
    both_protocols,
    enqueue,
    grpc_output,
    grpc_request,
    grpc_stub,
    json_output,
    json_request,
    rows,
)

FAILURES = "nv_inference_request_failure"
CONFIGS = {
    "full": waiting(4),
    "preferred": waiting(16, preferred=[3, 8]),
    "delayed": "max_batch_size: 8 dynamic_batching { max_queue_delay_microseconds: 200000 }",
    "shapes": waiting(2),
    "split": "max_batch_size: 4",
    "priorities": waiting(4, "priority_levels: 2 default_priority_level: 2"),
    "expiring": waiting(4, "default_queue_policy { default_timeout_microseconds: 50000 }"),
    "overridden": waiting(
        4,
        """default_queue_policy {
          default_timeout_microseconds: 500000000 allow_timeout_override: true
        }""",
    ),
    "not_overridden": waiting(
        2, "default_queue_policy { default_timeout_microseconds: 500000000 }"
    ),
    "bounded": waiting(4, "default_queue_policy { max_queue_size: 2 }"),
    "levels": waiting(
        2,
        """priority_levels: 2 default_priority_level: 2
        priority_queue_policy { key: 2 value { max_queue_size: 1 } }""",
    ),
}


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    repository = tmp_path_factory.mktemp("batching")
    for name, config in CONFIGS.items():
        models.add(repository, name, models.scale(), config)
    models.add(repository, "lookup", models.lookup(), waiting(8))
    models.add(repository, "unpadded", models.masked_mean(), waiting(2))
    padded = waiting(3) + models.parameter("padding_mask", "mask")
    models.add(repository, "padded", models.masked_mean(), padded)
    return module_serve("--model-repository", repository, analyzer=None)


@pytest.fixture(scope="module")
def client(server):
    return Client(server)


def infer(server, model, x, **parameters):
    return server.post(f"/v2/models/{model}/infer", json_request(x, **parameters))


def assert_doubled(connections, inputs):
    for connection, x in zip(connections, inputs, strict=True):
        assert_array_equal(json_output(connection.read()), 2 * x)


def test_both_protocols_share_a_batch_and_get_their_own_rows(server, client):
    inputs = [rows(1), rows(2, first=10)]
    queued = enqueue(server, "full", *inputs)
    last = grpc_stub(server).ModelInfer(grpc_request("full", rows(1, first=20)), PATIENCE)
    assert_array_equal(grpc_output(last), 2 * rows(1, first=20))
    assert_doubled(queued, inputs)
    assert client.batches("full") == {4: 1}


def test_a_preferred_size_does_not_wait_for_a_larger_one(server, client):
    for first, second in ((rows(2), rows(1, first=9)), (rows(4), rows(4, first=9))):
        queued = enqueue(server, "preferred", first)
        assert_array_equal(client.run("preferred", second), 2 * second)
        assert_doubled(queued, [first])
    assert client.batches("preferred") == {3: 1, 8: 1}


def test_a_lone_request_waits_out_the_delay(client):
    start = time.monotonic()
    assert_array_equal(client.run("delayed", rows(1)), 2 * rows(1))
    assert time.monotonic() - start >= 0.2
    assert client.statistics("delayed")["inference_stats"]["queue"]["ns"] >= 0.19e9


def test_another_shape_neither_ends_a_batch_nor_cuts_its_wait(server, client):
    inputs = [rows(1, length) for length in (2, 3, 4)]
    queued = enqueue(server, "shapes", *inputs)
    for x in reversed(inputs):
        assert_array_equal(client.run("shapes", x + 9), 2 * (x + 9))
    assert_doubled(queued, inputs)
    assert client.batches("shapes") == {2: 3}


def masked(length):
    return {"x": rows(1, length, first=length), "mask": np.ones((1, length), np.int64)}


@pytest.mark.parametrize(
    ("model", "lengths", "batches"),
    [("padded", [3, 500, 20, 600, 1, 550], {3: 2}), ("unpadded", [3, 4, 3, 4], {2: 2})],
)
def test_only_near_lengths_of_a_masked_model_are_padded(server, client, model, lengths, batches):
    queued = enqueue(server, model, *map(masked, lengths[:-2]))
    queued += [
        server.begin(f"/v2/models/{model}/infer", json_request(masked(n))) for n in lengths[-2:]
    ]
    for connection, length in zip(queued, lengths, strict=True):
        reply, x = connection.read(), masked(length)["x"].astype(float)
        assert_allclose(json_output(reply), x - x.mean(), atol=1e-3, strict=True)
        assert_allclose(json_output(reply, "mean"), [[x.mean()]], rtol=1e-6)
    assert client.batches(model) == batches


def test_inputs_must_agree_in_their_rows(server):
    assert infer(server, "padded", {**masked(2), "x": rows(2)}).error(400)


def test_an_oversized_request_is_split(client):
    assert_array_equal(client.run("split", rows(103)), 2 * rows(103))
    assert client.batches("split") == {4: 25, 3: 1}
    assert client.statistics("split")["inference_stats"]["success"]["count"] == 1


def test_a_bad_request_fails_alone(server, client):
    indices = [0, 1, 99, 3, 4, 5, -99, 7]
    queued = enqueue(server, "lookup", *(np.int64([[i]]) for i in indices[:-1]))
    last = infer(server, "lookup", np.int64([indices[-1:]]))
    for i, reply in zip(indices, [*(each.read() for each in queued), last], strict=True):
        assert reply.error(400) if abs(i) == 99 else json_output(reply).item() == 10 * i
    times = client.statistics("lookup")["inference_stats"]
    assert (times["success"]["count"], times["fail"]["count"]) == (6, 2)


@both_protocols
def test_a_priority_overtakes(server, protocol):
    client, inputs = Client(server, protocol), [rows(1, first=i) for i in range(3)]
    queued = enqueue(server, "priorities", *inputs)
    assert_array_equal(client.run("priorities", rows(2), priority=1), 2 * rows(2))
    assert_doubled(queued[:2], inputs[:2])
    assert server.metric(PENDING, model="priorities") == 1
    client.run("priorities", rows(3))
    assert_doubled(queued[2:], inputs[2:])


@both_protocols
@pytest.mark.parametrize(
    ("model", "options"), [("expiring", {}), ("overridden", {"timeout": 9000})]
)
def test_a_request_times_out_in_the_queue(server, protocol, model, options):
    client = Client(server, protocol)
    before = server.metric(FAILURES, model=model, reason="REJECTED")
    with client.refused(503, cause="Request timeout expired"):
        client.run(model, rows(1), **options)
    assert server.metric(FAILURES, model=model, reason="REJECTED") == before + 1
    assert client.batches(model) == {}


def test_a_timeout_counts_only_where_it_is_allowed(server, client):
    queued = enqueue(server, "not_overridden", rows(1), timeout=1)
    client.run("not_overridden", rows(1))
    assert_doubled(queued, [rows(1)])


@both_protocols
def test_max_queue_size(server, protocol):
    client, queued = Client(server, protocol), enqueue(server, "bounded", rows(1), rows(1))
    with client.refused(503, cause="Exceeds maximum queue size"):
        client.run("bounded", rows(1))
    queued[0].close()
    server.wait_for_metric(1, PENDING, model="bounded")
    client.run("bounded", rows(3))
    assert_doubled(queued[1:], [rows(1)])


def test_each_priority_has_its_own_policy(server):
    queued = enqueue(server, "levels", rows(1))
    assert infer(server, "levels", rows(1), priority=2).error(503)
    assert infer(server, "levels", rows(1), priority=1).json()
    assert_doubled(queued, [rows(1)])
