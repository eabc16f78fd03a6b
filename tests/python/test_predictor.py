"""A Predictor, on the tiny seeded models of each kind."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import xiyi

TEXTS = ["Ann Smith and Bob live in Oslo", "😀 张三在北京, this film is very good", "late parcel"]
LONG = "good " * 100  # Of 100 tokens, where the models have room for 62.
JOBS = [
    ("classifier", "classify"),
    ("multi-label", "classify"),
    ("tagger", "extract"),
    ("embedder", "embed"),
]


def test_info_is_what_the_models_files_say(predictor):
    info = predictor("classifier").info
    assert (info.kind, info.type, info.max_tokens) == ("sequence-classifier", "bert", 64)
    assert (info.labels, info.scoring) == (("negative", "neutral", "positive"), "softmax")
    info = predictor("embedder").info
    assert (info.kind, info.dimensions, info.normalizes) == ("embedder", 64, True)
    assert sorted(info.prompts) == ["passage", "query"]


@pytest.mark.parametrize(("kind", "job"), JOBS)
def test_it_answers_as_the_command_does(predictor, own_model, kind, job):
    for text in (TEXTS[1], LONG):
        assert [getattr(predictor(kind), job)(text).to_dict()] == own_model(kind).rows(job, text)


@pytest.mark.parametrize(("kind", "job"), JOBS)
def test_every_form_gives_the_same_answers(predictor, kind, job):
    def method(pattern):
        return getattr(predictor(kind), pattern.format(job))

    texts = [*TEXTS, "", "half \ud83d", LONG]
    expected = list(map(method("{}"), texts))
    assert method("{}_batch")(texts * 50) == expected * 50
    assert list(method("{}_iter")(iter(texts))) == expected
    assert asyncio.run(method("a{}_batch")(texts)) == expected
    assert asyncio.run(method("a{}")(texts[0])) == expected[0]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(method("{}"), texts)) == expected
    assert pickle.loads(pickle.dumps(expected)) == expected


def test_entities_select_from_the_text(predictor):
    found = predictor("tagger").extract(text := "😀 " + " ".join(TEXTS) * 5)
    assert {entity.type for entity in found} == {"PER", "LOC"}
    assert found[-1].start > len(text) / 2 and found.tokens_cut == 0
    assert all(
        entity.text == text[entity.start : entity.end] == entity.text.strip() for entity in found
    )


def test_pairs(predictor):
    classifier = predictor("classifier")
    paired = classifier.classify(TEXTS[0], pair=TEXTS[2], top=3)
    alone = classifier.classify(TEXTS[0], top=3)
    assert paired.text == TEXTS[0] and paired != alone
    assert sum(one.confidence for one in paired) == pytest.approx(1, abs=1e-3)
    items = [(TEXTS[0], TEXTS[2]), TEXTS[0], [TEXTS[0], TEXTS[2]]]
    assert classifier.classify_batch(items, top=3) == [paired, alone, paired]
    assert asyncio.run(classifier.aclassify_batch(items, top=3)) == [paired, alone, paired]
    assert classifier.classify(LONG, pair=LONG).to_dict()["tokens_cut"] > 0
    with pytest.raises(xiyi.InvalidArgumentError, match="not list"):
        classifier.classify(TEXTS[:2])  # Two texts are not taken for a pair.


def test_an_embedding_is_an_array_that_says_what_was_cut(predictor):
    embedder = predictor("embedder")
    short, long = made = embedder.embed_batch([TEXTS[0], LONG])
    assert (short.tokens_cut, long.tokens_cut) == (0, 38)
    assert np.array_equal(long.embedding, embedder.embed("good " * 62).embedding)
    assert (np.array(made).shape, np.array(made).dtype) == ((2, 64), np.float32)
    fewer = embedder.embed(TEXTS[0], dimensions=16).embedding
    assert fewer == pytest.approx(short.embedding[:16] / np.linalg.norm(short.embedding[:16]), 1e-5)
    with pytest.raises(xiyi.LimitError):
        embedder.embed(LONG, truncate=False)


def test_rerank_scores_each_text_as_the_second_of_a_pair(predictor):
    reranker, texts = predictor("reranker"), [*TEXTS, TEXTS[0], LONG]
    ranked = reranker.rerank("who", texts)
    assert ranked == sorted(ranked, key=lambda one: (-one.score, one.index))
    assert sorted((one.index, one.text) for one in ranked) == list(enumerate(texts))
    assert [one.text for one in ranked if one.tokens_cut] == [LONG]
    (one,) = reranker.rerank("who", [TEXTS[0]], raw_scores=True)
    assert (
        round(one.score, 4)
        == reranker.classify("who", pair=TEXTS[0], raw_scores=True)[0].confidence
    )
    assert asyncio.run(reranker.arerank("who", iter(texts), top=2)) == ranked[:2]
    assert reranker.rerank("who", []) == []


def test_a_bad_text_harms_no_other(predictor):
    embedder = predictor("embedder")
    with pytest.raises(xiyi.BatchError, match=r"2 of 3 .*texts\[0\]") as raised:
        embedder.embed_batch([None, TEXTS[0], LONG], truncate=False)
    missing, good, long = raised.value.outcomes
    assert (type(missing), type(long)) == (xiyi.InvalidArgumentError, xiyi.LimitError)
    assert good == embedder.embed(TEXTS[0])


@pytest.mark.parametrize(
    ("kind", "call", "message"),
    [
        ("embedder", lambda p: p.classify_iter([]), "embed"),
        ("embedder", lambda p: p.embed("a", prompt_name="other"), "passage"),
        ("embedder", lambda p: p.embed("a", normalise=True), "normalise"),
        ("embedder", lambda p: p.embed("a", token_states=True), "token_embeddings"),
        ("embedder", lambda p: p.embed_batch("a"), "not one text"),
        ("reranker", lambda p: p.rerank(None, ["a"]), "query"),
        ("reranker", lambda p: p.rerank("a", ["a"], top=-1), "top"),
        ("reranker", lambda p: p.rerank_table(pd.DataFrame({"text": []})), "query_column"),
        ("tagger", lambda p: xiyi.Predictor(), "needs a model"),
        ("tagger", lambda p: xiyi.Predictor("a/b", adapter="c"), "no setting adapter"),
    ],
)
def test_a_wrong_call_names_its_fault(predictor, kind, call, message):
    with pytest.raises(xiyi.InvalidArgumentError, match=message):
        call(predictor(kind))


def test_it_loads_again_after_closing(own_settings):
    with xiyi.Predictor(**own_settings("classifier")) as classifier:
        expected = classifier.classify(TEXTS[0])
    assert classifier.classify(TEXTS[0]) == expected


def test_a_table_gains_classes_and_entities(predictor):
    table = pd.DataFrame({"Text": [TEXTS[0], None], "label": "a", "other": TEXTS[2]}, index=[7, 3])
    answered = predictor("classifier").classify_table(table, pair_column="other")
    best = predictor("classifier").classify(TEXTS[0], pair=TEXTS[2])[0]
    assert list(answered)[3:] == ["label_2", "label_2 confidence", "tokens_cut", "error"]
    assert answered.loc[7].tolist()[3:6] == [best.type, best.confidence, 0]
    assert answered["error"].notna().tolist() == [False, True]

    labels = predictor("multi-label").classify_table(table, threshold=0)["label_2"]
    assert sorted(labels[7]) == ["billing", "delivery", "quality", "service"]
    row = predictor("tagger").extract_table(table).loc[7]
    entities = list(zip(row["entity"], row["entity_type"], strict=True))
    assert entities and entities == [
        (e.text, e.type) for e in predictor("tagger").extract(TEXTS[0])
    ]


def test_a_table_gains_embeddings_and_scores(predictor):
    table = pd.DataFrame({"text": [TEXTS[0], LONG], "query": ["who", None]})
    embedded = predictor("embedder").embed_table(table)
    expected = predictor("embedder").embed_batch(table["text"])
    assert np.array_equal(np.stack(embedded["embedding"]), expected)
    assert embedded["tokens_cut"].tolist() == [0, 38]

    reranker = predictor("reranker")
    scores = [reranker.rerank("who", [text])[0].score for text in table["text"]]
    assert reranker.rerank_table(table, "who")["score"].tolist() == scores
    own = reranker.rerank_table(table, query_column="query")
    assert own["score"][0] == scores[0] and own["error"].notna().tolist() == [False, True]
