"""xiyi.Client embeds and reranks as a Predictor does."""

import asyncio

import pytest

import xiyi

LONG = "good " * 100
TEXTS = [f"order {number}" for number in range(70)] + ["", "half \ud83d", LONG]


@pytest.fixture(scope="module")
def client(module_serve, tiny):
    models = [f"--model={kind}={tiny}/bert-{kind}" for kind in ("embedder", "reranker")]
    server = module_serve(*models, analyzer=None, XIYI_CACHE_DIR=tiny / "c")
    with xiyi.Client(server.url) as connected:
        yield connected


def test_embeddings(client, own_settings):
    options = {"prompt_name": "query", "dimensions": 16}
    expected = xiyi.Predictor(**own_settings("embedder")).embed_batch(TEXTS, **options)
    assert expected[-1].tokens_cut
    assert client.embed(TEXTS[0], model="embedder", **options) == expected[0]
    assert list(client.embed_iter(iter(TEXTS), **options)) == expected
    assert asyncio.run(client.aembed_batch(TEXTS, **options)) == expected


def test_ranking_spans_requests(client, own_settings):
    expected = xiyi.Predictor(**own_settings("reranker")).rerank("order\ud83d", TEXTS)
    ranked = client.rerank("order\ud83d", TEXTS)
    assert [(one.index, one.text, one.tokens_cut) for one in ranked] == [
        (one.index, one.text, one.tokens_cut) for one in expected
    ]
    assert [one.score for one in ranked] == pytest.approx([one.score for one in expected])
    assert asyncio.run(client.arerank("order\ud83d", TEXTS, top=3)) == ranked[:3]


def test_a_bad_text_harms_no_other(client):
    texts = ["cat", LONG, None, "dog"]
    for call in (
        lambda: client.embed_batch(texts, truncate=False),
        lambda: asyncio.run(client.arerank("who", texts, truncate=False)),
    ):
        with pytest.raises(xiyi.BatchError) as raised:
            call()
        failed = [isinstance(outcome, xiyi.Error) for outcome in raised.value.outcomes]
        assert failed == [False, True, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt_name": "other"}, "^[^{]*passage"),
        ({"prompt": "a"}, "prompt_name"),
        ({"normalize": False}, "always normalised"),
    ],
)
def test_a_wrong_call_is_raised_as_such(client, options, message):
    with pytest.raises(xiyi.InvalidArgumentError, match=message):
        client.embed_batch(TEXTS, **options)
