"""The pipelines for fine-tuned models have the arguments and the shapes of transformers'."""

import pickle

import numpy as np
import pytest

import xiyi

TEXT, OTHER = "Ann Smith and Bob live in Oslo", "late parcel"
LONG = "good " * 100


@pytest.fixture
def load(own_settings):
    return lambda task, kind, **arguments: xiyi.pipeline(task, **own_settings(kind), **arguments)


def test_classes_are_nested_as_transformers_nests_them(load, predictor):
    classify = load("sentiment-analysis", "classifier", device=-1, batch_size=8, truncation=True)
    every = classify(TEXT, top_k=None)
    assert every == [
        {"label": one.type, "score": pytest.approx(one.confidence, abs=1e-4)}
        for one in predictor("classifier").classify(TEXT, top=3)
    ]
    best = every[0]
    assert classify(TEXT) == classify([TEXT]) == classify(TEXT, top_k=1) == [best]
    assert classify([TEXT], top_k=1) == [[best]]
    assert classify({"text": TEXT}) == next(classify(iter([TEXT]))) == best
    assert pickle.loads(pickle.dumps(classify))(TEXT) == [best]

    bound = load("text-classification", "classifier", top_k=2)
    assert bound(TEXT) == bound([TEXT]) == [every[:2]]


def test_a_pair_is_a_dict(load, predictor):
    classify, pair = load("text-classification", "classifier"), {"text": TEXT, "text_pair": OTHER}
    expected = predictor("classifier").classify(TEXT, pair=OTHER)[0]
    assert round(classify(pair)["score"], 4) == expected.confidence
    assert classify([pair, TEXT]) == [classify(pair), *classify(TEXT)]
    with pytest.raises(ValueError, match="text_pair"):
        classify({"text": TEXT, "pair": OTHER})
    with pytest.warns(xiyi.TruncationWarning):
        classify({"text": LONG, "text_pair": LONG})


@pytest.mark.parametrize(
    ("kind", "usual"),
    [("classifier", "softmax"), ("multi-label", "sigmoid"), ("reranker", "sigmoid")],
)
def test_function_to_apply(load, kind, usual):
    classify = load("text-classification", kind)

    def scores(function):
        answer = classify(TEXT, top_k=None, function_to_apply=function)
        return np.array([one["score"] for one in answer])

    powers = np.exp(scores("none"))
    assert len(powers) == len(classify.predictor.info.labels)
    assert scores("softmax") == pytest.approx(powers / powers.sum(), abs=1e-6)
    assert scores("SIGMOID") == pytest.approx(powers / (1 + powers), abs=1e-6)
    assert scores(None) == pytest.approx(scores(usual))


def test_entities(load, predictor):
    tag = load("ner", "tagger", aggregation_strategy="first")
    entities = tag(TEXT)
    assert entities and entities == [
        {
            "entity_group": one.type,
            "score": pytest.approx(one.confidence, abs=1e-4),
            "word": one.text,
            "start": one.start,
            "end": one.end,
        }
        for one in predictor("tagger").extract(TEXT)
    ]
    assert load("token-classification", "tagger")([TEXT, ""]) == [entities, []]
    ignored = entities[0]["entity_group"]
    others = [one for one in entities if one["entity_group"] != ignored]
    assert tag(TEXT, ignore_labels=["O", ignored]) == others


def test_features_are_each_tokens(load, predictor):
    extract = load("feature-extraction", "embedder")
    states = predictor("embedder").encode(OTHER, output_value="token_embeddings")
    assert states.shape == (4, 64) and extract(OTHER) == [states.tolist()]
    assert extract([OTHER, OTHER]) == [[states.tolist()]] * 2
    with pytest.warns(xiyi.TruncationWarning):
        assert np.shape(extract(LONG)) == (1, 64, 64)
    with pytest.raises(xiyi.LimitError):
        extract(LONG, tokenize_kwargs={"truncation": False})


@pytest.mark.parametrize(
    ("task", "kind", "arguments", "message"),
    [
        ("ner", "tagger", {"aggregation_strategy": "simple"}, '"first"'),
        ("ner", "tagger", {"ignore_labels": []}, '"O"'),
        ("ner", "tagger", {"stride": 8}, "read whole"),
        ("ner", "tagger", {"revision": "v2"}, "revision"),
        ("ner", "tagger", {"tokenizer": "other/model"}, "own tokenizer"),
        ("ner", "tagger", {"token": "secret"}, "^(?!.*secret).*HF_TOKEN"),
        ("ner", "tagger", {"top_k": 1}, "top_k"),
        ("ner", "classifier", {}, "classif"),
        ("text-classification", "classifier", {"max_length": 16}, "64"),
        ("text-classification", "classifier", {"function_to_apply": "tanh"}, "softmax"),
        ("feature-extraction", "embedder", {"tokenize_kwargs": {"padding": True}}, "padding"),
    ],
)
def test_what_cannot_be_honoured_is_refused_at_once(load, task, kind, arguments, message):
    with pytest.raises((xiyi.InvalidArgumentError, TypeError), match=message):
        load(task, kind, **arguments)
