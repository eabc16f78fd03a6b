"""Named tasks, adapters and a translator's glossary, and what must stay off the event loop."""

import asyncio
import json
import pickle
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from upstream import Upstream, upper

import xiyi
from xiyi._engine import anchored

TEXT = "周三下午在三楼开会"
TASK = "提取每个会议的时间"
ALL = {"threshold": 0, "top": 2}


@pytest.fixture
def adapter(tiny_settings, tmp_path):
    """The tiny model's, with every value halved."""
    data = tiny_settings["adapter"].read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    path = tmp_path / "other.safetensors"
    path.write_bytes(data[:start] + (np.frombuffer(data[start:], "<f4") / 2).tobytes())
    return path


@pytest.fixture
def upstream():
    with Upstream(upper) as running:
        yield running


def ticks_until(call, done=lambda: False):
    """How often the loop runs another task before `call` ends, or before `done` holds."""

    async def count():
        ticks, task = 0, asyncio.ensure_future(call)
        while not task.done() and not done():
            await asyncio.sleep(0.001)
            ticks += 1
        task.cancel()
        await asyncio.wait([task])
        return ticks

    return asyncio.run(count())


def test_an_adapter_for_a_call_is_that_of_an_analyzer(tiny_settings, adapter):
    steps = []
    analyzer = xiyi.Analyzer(**tiny_settings, on_progress=lambda *step: steps.append(step))
    steps.clear()
    found = asyncio.run(analyzer.aextract(TEXT, TASK, adapter=adapter, **ALL))
    adapted = xiyi.Analyzer(**tiny_settings | {"adapter": adapter})
    assert found == adapted.extract(TEXT, TASK, **ALL) != analyzer.extract(TEXT, TASK, **ALL)
    labels = "甲,乙>丙,乙>丁,其他"
    assert analyzer.classify(TEXT, labels, adapter=adapter) == adapted.classify(TEXT, labels)
    assert steps == []
    with pytest.raises(xiyi.Error, match="absent"):
        analyzer.extract_iter([], TASK, adapter=adapter.with_name("absent"))
    with pytest.raises(xiyi.InvalidArgumentError, match="--tasks"):
        xiyi.Client().extract_iter([], TASK, adapter=adapter)


def test_named_tasks_survive_a_pickle(analyzer, tiny_settings, adapter, tmp_path, monkeypatch):
    tasks = {"when": {"task": TASK, "adapter": adapter.name, **ALL}, "kind": {"labels": "甲,乙"}}
    (tmp_path / "tasks.json").write_text(json.dumps({"tasks": tasks}))
    monkeypatch.chdir(tmp_path)
    data = pickle.dumps(xiyi.Analyzer(**tiny_settings, tasks="tasks.json"))
    monkeypatch.undo()
    named = pickle.loads(data)
    assert named.extract(TEXT, "when") == analyzer.extract(TEXT, TASK, adapter=adapter, **ALL)
    assert len(named.extract(TEXT, "when", top=1)) == 1
    assert asyncio.run(named.aextract(TEXT, "kind")) == analyzer.classify(TEXT, "甲,乙")
    assert named.extract(TEXT, TASK, **ALL) == analyzer.extract(TEXT, TASK, **ALL)
    with pytest.raises(xiyi.NotFoundError, match="who") as raised:
        named.extract_iter([], "who")
    assert isinstance(raised.value, xiyi.InvalidArgumentError)
    with pytest.raises(xiyi.InvalidArgumentError, match="adapter"):
        asyncio.run(named.aextract(TEXT, "kind", adapter=adapter))


def test_a_translators_glossary_survives_a_pickle(upstream, tmp_path, monkeypatch):
    (tmp_path / "terms.csv").write_text("ticket,工单\nlead,线索\n")
    monkeypatch.chdir(tmp_path)
    data = pickle.dumps(xiyi.Translator(upstream=upstream.url, glossary="terms.csv"))
    monkeypatch.undo()
    pickle.loads(data).translate("a ticket for a lead", "zh", glossary={"lead": "潜客"})
    prompt = upstream.prompts[0]
    assert "工单" in prompt and "潜客" in prompt and "线索" not in prompt


@pytest.mark.parametrize("on_the_driver", [{}, {"upstream_key": "secret"}])
def test_a_clusters_worker_takes_the_key_from_its_environment(monkeypatch, on_the_driver):
    monkeypatch.delenv("XIYI_UPSTREAM_KEY", raising=False)
    with Upstream(upper, key="secret") as keyed:
        sent = pickle.dumps(anchored({"upstream": keyed.url, **on_the_driver}))
        assert b"secret" not in sent
        monkeypatch.setenv("XIYI_UPSTREAM_KEY", "secret")
        assert str(xiyi.Translator(**pickle.loads(sent)).translate("a", "fr")) == "A"


def test_the_loop_runs_while_a_document_is_parsed(upstream):
    translator = xiyi.Translator(upstream=upstream.url)
    call = translator.atranslate("- an *item*\n" * 30_000, "zh", markup="markdown")
    # No passage is sent before all is parsed.
    assert ticks_until(call, lambda: upstream.calls) > 10
    assert upstream.calls


def test_the_loop_runs_while_a_glossary_is_indexed(upstream, tmp_path):
    translator = xiyi.Translator(upstream=upstream.url)
    file = tmp_path / "terms.csv"
    file.write_text("".join(f"term{number},词{number}\n" for number in range(50_000)))
    assert ticks_until(translator.atranslate_batch([], "zh", glossary=file)) > 10


def test_loading_and_compiling_are_not_on_the_loops_thread(analyzer, monkeypatch):
    @dataclass
    class Meeting:
        place: str | None

    threads = []

    def noting(function):
        def noted(*arguments):
            threads.append(threading.current_thread())
            return function(*arguments)

        return noted

    monkeypatch.setattr(xiyi.Analyzer, "_load", noting(xiyi.Analyzer._load))
    monkeypatch.setattr(xiyi.task.Spec, "compiled", noting(xiyi.task.Spec.compiled))
    unloaded = pickle.loads(pickle.dumps(analyzer))

    async def ask():
        await unloaded.aclassify(TEXT, ["从未见过", "另一类"])
        await unloaded.aextract(TEXT, {"从未见过": None})
        await unloaded.aextract(TEXT, Meeting)

    for _ in range(2):  # The second time, all is known.
        asyncio.run(ask())
        assert len(threads) == 4 and threading.current_thread() not in threads
