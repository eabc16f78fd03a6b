"""Examples in each of their forms, and a second opinion."""

import asyncio
import enum
import json
import pickle

import pytest
from upstream import Upstream, failing, opinion

import xiyi

LABELS = ["物流", "退款", "咨询"]
PAIRS = [("商品没收到", "物流"), ("快递问题", "物流"), ("申请退款", "退款"), ("公司地点", None)]
TEXTS = ["申请退款", "快递没收到"]


@pytest.fixture
def path(tmp_path):
    lines = (f"{text},{label or ''}\n" for text, label in [("text", "label"), *PAIRS])
    (tmp_path / "rows.csv").write_text("".join(lines))
    return tmp_path / "rows.csv"


@pytest.fixture
def classify(analyzer):
    return lambda examples: analyzer.classify_batch(TEXTS, LABELS, examples=examples, nearest=2)


def test_it_answers_as_the_command_does(classify, command, path):
    line = ("classify", "--labels", ",".join(LABELS), "--examples", path, "--nearest", "2")
    rows = command.rows(*line, "--input", "-", stdin="\n".join(TEXTS).encode())
    known, other = classify(path)
    assert [known.to_dict(), other.to_dict()] == rows
    assert (known.label, known.answered_by, known.unconfirmed) == ("退款", "example", None)
    assert (known.nearest[0].text, known.nearest[0].labels) == ("申请退款", ("退款",))
    assert pickle.loads(pickle.dumps(known)) == known


def test_every_form_means_the_same(analyzer, classify, path, monkeypatch):
    expected = classify(PAIRS)
    kind = enum.Enum("Kind", {"A": "物流", "B": "退款"})
    renamed = [{"问题": text, "意图": label, "编号": 7} for text, label in PAIRS]
    monkeypatch.chdir(path.parent)
    for examples in [
        "rows.csv",
        [path],
        iter(PAIRS),
        [{"text": text, "label": label or float("nan"), "id": object()} for text, label in PAIRS],
        [(text, label and kind(label)) for text, label in PAIRS],
        [*([text, [label]] for text, label in PAIRS[:3]), "公司地点"],
        {"物流": ["商品没收到", "快递问题"], "退款": ("申请退款",), None: ["公司地点"]},
        [xiyi.Examples(PAIRS[:2]), xiyi.Examples([]), xiyi.Examples(PAIRS[2:])],
        pickle.loads(pickle.dumps(xiyi.Examples(renamed, column="问题", label_column="意图"))),
    ]:
        assert classify(examples) == expected, examples
    waiting = analyzer.aclassify_batch(TEXTS, LABELS, examples=PAIRS[::-1], nearest=2)
    assert asyncio.run(waiting) == expected


def test_a_frame(classify):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(PAIRS, columns=["文本", "分类"]).assign(编号=7)
    assert classify(frame) == classify(frame.convert_dtypes()) == classify(PAIRS)
    assert classify(frame["文本"]) == classify([text for text, _ in PAIRS])
    frame.loc[2, "分类"] = "咨询"
    assert classify(frame)[0].label == "咨询"
    renamed = frame.rename(columns={"分类": "意图"})
    assert classify(xiyi.Examples(renamed, label_column="意图")) == classify(frame)
    with pytest.raises(xiyi.InvalidArgumentError, match="label_column"):
        classify(renamed)


def test_rows_are_converted_again_only_when_they_change(classify, monkeypatch):
    rows = [{"text": "申请退款", "labels": ["物流"]}, {"text": "好的", "labels": ["咨询"]}]
    assert classify(rows)[0].label == "物流"
    with monkeypatch.context() as patch:
        patch.setattr(xiyi.Examples, "__init__", None)
        assert classify(rows)[0].label == "物流"
    rows[0]["labels"][0] = "咨询"
    assert classify(rows)[0].label == "咨询"


def test_a_changed_file_is_read_again_and_warns_of_faulty_rows(classify, path):
    assert classify(path)[0].label == "退款"
    path.write_text("text,label\n申请退款,咨询\n好的,别的\n")
    with pytest.warns(xiyi.ModelWarning, match="rows.csv:3: left out"):
        assert classify(path)[0].label == "咨询"


def test_wrong_examples_are_refused_with_the_cause(analyzer, classify, path):
    for examples, cause in [
        ({"申请退款": "退款"}, "items"),
        ([str(path)], "Path"),
        ([("a", "物流", "b")], "pair"),
        ([{"问题": "a", "label": "物流"}], "column="),
        ([{"text": "a", "lable": "物流"}], "label"),
        ([("a", "别的")], "别的"),
        (5, "int"),
        ("", "empty"),
    ]:
        with pytest.raises(xiyi.InvalidArgumentError, match=cause):
            classify(examples)
    with pytest.raises(xiyi.Error, match=r"gone\.csv"):
        classify(path.with_name("gone.csv"))
    with pytest.raises(xiyi.InvalidArgumentError, match="finetune"):
        analyzer.extract("x", "提取人名", examples=PAIRS)


def test_a_second_opinion_is_marked_and_saved_and_its_key_is_never_pickled(tiny_settings, tmp_path):
    saved = tmp_path / "saved.jsonl"
    with Upstream(opinion({"label": "咨询"}), names=("a", "b"), key="sesame") as upstream:
        settings = {"upstream": upstream.url, "upstream_key": "sesame", "upstream_model": "b"}
        analyzer = xiyi.Analyzer(**tiny_settings, **settings)
        asked = analyzer.classify("好的", LABELS, ask_below=1, save_examples=saved)
        assert (asked.label, asked.answered_by) == ("咨询", "upstream")
        assert upstream.calls[0].body["model"] == "b"
        upstream.model = failing(400)
        own = analyzer.classify("公司", LABELS, ask_below=1)
        assert own.unconfirmed and own.results == analyzer.classify("公司", LABELS).results
    assert json.loads(saved.read_text()) == {
        "text": "好的",
        "labels": ["咨询"],
        "model_labelled": True,
    }
    assert (
        analyzer.classify("好", LABELS, examples=saved, nearest=1).nearest[0].model_labelled is True
    )
    assert b"sesame" not in pickle.dumps(analyzer) and "sesame" not in repr(analyzer)


def test_answers_that_cannot_be_saved_are_warned_of(tiny_settings, tmp_path):
    saved = tmp_path / "saved.jsonl"

    def answer(_text):
        saved.unlink(missing_ok=True)
        saved.mkdir()
        return {"label": "咨询"}

    with Upstream(opinion(answer)) as upstream:
        analyzer = xiyi.Analyzer(**tiny_settings, upstream=upstream.url)
        with pytest.warns(xiyi.ModelWarning, match=r"saved\.jsonl"):
            assert analyzer.classify("好", LABELS, ask_below=1, save_examples=saved).label == "咨询"


def test_the_classification_pipeline_takes_them(tiny_settings):
    classifier = xiyi.pipeline("zero-shot-classification", **tiny_settings, examples=PAIRS)
    answer = classifier("申请退款", LABELS, nearest=1)
    assert (answer["labels"][0], answer["answered_by"]) == ("退款", "example")
    assert answer["nearest"][0]["text"] == "申请退款"
    assert list(classifier("申请退款", LABELS, examples=None)) == ["sequence", "labels", "scores"]
