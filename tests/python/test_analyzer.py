"""On a tiny seeded model, whose answers mean nothing."""

import asyncio
import enum
import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import numpy as np
import pytest

import xiyi

NESTED = "提取每个会议的时间和地点"
ALL = {"threshold": 0, "top": 3}
TEXTS = ["周三😀在三楼开会", "", "e\u0301 x\0y <b>&amp;", "𠮷野家\r\n下午见"]
LONG = "下周三下午在三楼会议室讨论预算。" * 20_000


def walk(results):
    for result in results:
        yield result
        yield from walk(result.children)


def test_answers_are_the_commands(analyzer, command):
    rows = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()
    source = ("--input", "-", "--input-format", "jsonl", "--threshold", "0", "--top", "3")
    found = analyzer.extract_batch(TEXTS, NESTED, **ALL)
    assert [one.to_dict() for one in found] == command.rows(
        "extract", "--task", NESTED, *source, stdin=rows
    )
    classes = analyzer.classify_batch(TEXTS, "甲,乙>丙,乙>丁", multi=True, **ALL)
    assert [one.to_dict() for one in classes] == command.rows(
        "classify", "--labels", "甲,乙>丙,乙>丁", "--multi", *source, stdin=rows
    )
    assert classes[0].label == classes[0][0].type


def test_offsets_index_the_str(analyzer):
    for text in [*filter(None, TEXTS), "半个\ud83d表情之后的会议"]:
        spans = list(walk(analyzer.extract(text, NESTED, **ALL)))
        assert spans and all(text[span.start : span.end] == span.text != "" for span in spans)


def test_each_form_of_a_task(analyzer):
    expected = analyzer.extract(TEXTS[0], NESTED, **ALL)
    task = xiyi.Task(NESTED)
    schema = {"会议": {"时间": None, "地点": None}}
    for form in (task, pickle.loads(pickle.dumps(task)), task.to_dict(), schema):
        assert analyzer.extract(TEXTS[0], form, **ALL) == expected
    best = analyzer.classify(TEXTS[0], ["甲", "乙"])
    for labels in (enum.Enum("Kind", "甲 乙"), dict.fromkeys("甲乙").keys(), {"甲", "乙"}):
        assert analyzer.classify(TEXTS[0], labels).label == best.label
    for labels in ("甲，乙", ("甲", "乙"), np.array(["甲", "乙"]), {"甲": None, "乙": None}):
        assert analyzer.classify(TEXTS[0], labels) == best


def test_threads_coroutines_and_iterators_agree_through_a_tiny_queue(analyzer, tiny_settings):
    texts = [f"第{number}次会议在{number % 7}楼" for number in range(300)]
    expected = [analyzer.classify(text, "甲,乙,丙") for text in texts]
    cramped = xiyi.Analyzer(**tiny_settings, queue_capacity=32)

    async def together():
        alone = (cramped.aclassify(text, "甲,乙,丙") for text in texts)
        return await asyncio.gather(cramped.aclassify_batch(texts, "甲,乙,丙"), *alone)

    assert list(cramped.classify_iter(iter(texts), "甲,乙,丙")) == expected
    with ThreadPoolExecutor(40) as pool:
        assert list(pool.map(lambda text: cramped.classify(text, "甲,乙,丙"), texts)) == expected
    assert asyncio.run(together()) == [expected, *expected]


def test_an_iterator_takes_an_endless_source(analyzer):
    taken = itertools.count()
    outcomes = analyzer.extract_iter((f"会议{number}" for number in taken), NESTED)
    assert [one.text for one in itertools.islice(outcomes, 3)] == ["会议0", "会议1", "会议2"]
    assert next(taken) < 300


def test_what_a_failing_source_gave_is_answered_first(analyzer):
    def source():
        yield from TEXTS
        raise OSError("the cursor is gone")

    outcomes = analyzer.classify_iter(source(), "甲,乙")
    assert [next(outcomes).text for _ in TEXTS] == TEXTS
    with pytest.raises(OSError, match="cursor"):
        next(outcomes)


def test_a_bad_text_harms_no_other(tiny_settings):
    small = xiyi.Analyzer(**tiny_settings, limits={"max_text_bytes": 30})
    texts = ["开会", "长" * 11, None, float("nan"), "散会"]
    kinds = [xiyi.Analysis, xiyi.LimitError, *[xiyi.InvalidArgumentError] * 2, xiyi.Analysis]
    assert list(map(type, small.extract_iter(texts, NESTED))) == kinds
    for batch in (small.extract_batch, lambda *call: asyncio.run(small.aextract_batch(*call))):
        with pytest.raises(
            xiyi.BatchError, match=r"3 of 5 .* texts\[1\].*max_text_bytes"
        ) as caught:
            batch(texts, NESTED)
        outcomes = pickle.loads(pickle.dumps(caught.value)).outcomes
        assert list(map(type, outcomes)) == kinds
        assert outcomes[4] == small.extract("散会", NESTED)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda one: one.extract("文", ""), "description"),
        (lambda one: one.extract("文", None), "schema"),
        (lambda one: one.extract(b"x", NESTED), "not bytes"),
        (lambda one: one.extract("文", NESTED, threshold=2), "threshold"),
        (lambda one: one.extract("文", NESTED, treshold=1), "treshold"),
        (lambda one: one.extract("文", NESTED, top=-1), "top"),
        (lambda one: one.extract("文", NESTED, timeout=0), "timeout"),
        (lambda one: one.extract("文", "提取\ud800"), "surrogate"),
        (lambda one: one.extract_iter("一段文字", NESTED), "not one text"),
        (lambda one: one.extract_iter([], NESTED, threshold=2), "threshold"),
        (lambda one: one.extract_batch({"text": ["文"]}, NESTED), "one column"),
        (lambda one: one.extract_batch(np.array([["文"]]), NESTED), "one column"),
        (lambda one: one.classify("文", []), "label"),
        (lambda _: xiyi.Analyzer(thread=2), '"thread"'),
        (lambda _: xiyi.Analyzer(precision="int4"), "int8"),
    ],
)
def test_a_wrong_call_names_its_cause(analyzer, call, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        call(analyzer)
    assert isinstance(caught.value, xiyi.Error)


def test_a_missing_model(tmp_path):
    with pytest.raises(xiyi.Error, match=str(tmp_path)):
        xiyi.Analyzer(tmp_path)


def test_arguments_overrule_a_file(analyzer, tiny_settings, tmp_path):
    settings = {key: str(value) for key, value in tiny_settings.items()}
    (tmp_path / "c.json").write_text(json.dumps(settings | {"limits": {"max_text_bytes": 1}}))
    with pytest.raises(xiyi.LimitError):
        xiyi.Analyzer(config=tmp_path / "c.json").extract("开会", NESTED)
    roomy = xiyi.Analyzer(config=tmp_path / "c.json", limits={"max_text_bytes": 9})
    assert roomy.extract("开会", NESTED) == analyzer.extract("开会", NESTED)


def test_a_timeout_and_a_cancelled_await_free_the_queue(tiny_settings):
    single = xiyi.Analyzer(**tiny_settings, queue_capacity=1)
    with pytest.raises(TimeoutError):
        single.extract(LONG, NESTED, timeout=0.01)

    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(single.aextract(LONG * 5, NESTED, threshold=0, top=50), 0.01)
        return await single.aextract("开会", NESTED, timeout=30)

    assert asyncio.run(give_up()) == single.extract("开会", NESTED)


def test_progress_is_told_and_may_stop_loading(tiny_settings, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    fresh = tiny_settings | {"cache_dir": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        xiyi.Analyzer(**fresh, on_progress=interrupt)
    steps = []
    xiyi.Analyzer(**fresh, on_progress=lambda *step: steps.append(step))
    assert steps[-1][1] == steps[-1][2] > 0


def test_a_notebook_shows_all_the_text_and_none_of_it_as_markup():
    class Page(HTMLParser):
        tags, words = set(), []

        def handle_starttag(self, tag, _attributes):
            self.tags.add(tag)

        def handle_data(self, data):
            self.words.append(data)

    text = "a<script>&b"
    inner = xiyi.Result("<i>", 0.5, text[1:9], 1, 9)
    crossing = xiyi.Result("乙", 0.25, text[8:], 8, 11)
    page = Page()
    page.feed(
        xiyi.Analysis(text, (xiyi.Result("甲", 1, text, 0, 11, (inner,)), crossing))._repr_html_()
    )
    assert page.tags == {"div", "mark", "small", "b"}
    assert "".join(page.words) == "a<script>\xa0<i> 0.50&b\xa0乙 0.25\xa0甲 1.00"
