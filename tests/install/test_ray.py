"""On a cluster of two nodes on this machine, of one CPU each."""

import csv
import json
import os
import signal
import socket
import threading
import time
from pathlib import Path

import pytest
from upstream import Upstream, loop, upper

pytestmark = pytest.mark.slow
ray = pytest.importorskip("ray", reason="run by tests/install/run")

import pyarrow as pa  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

import xiyi.ray  # noqa: E402
from xiyi import Analyzer, FileError, Predictor  # noqa: E402

TASK = "提取每个会议的时间"
ALL = {"threshold": 0, "top": 2}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    """Even with its statistics off, Ray asks the clouds' metadata addresses where it is running.
    A proxy that refuses every connection keeps those requests on this machine.
    """
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("no_proxy", f"127.0.0.1,localhost,{ray.util.get_node_ip_address()}")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        nodes = Cluster()
        for _ in range(2):
            nodes.add_node(num_cpus=1, object_store_memory=1 << 29, include_dashboard=False)
        ray.init(nodes.address)
        yield nodes
        ray.shutdown()
        nodes.shutdown()


def actors():
    """The process and node of each living actor of a job."""
    return {
        (actor["Pid"], actor["Address"]["NodeID"])
        for actor in ray._private.state.actors().values()
        if actor["State"] == "ALIVE" and "MarkingActor" in actor["ActorClassName"]
    }


def kill_a_busy_actor(marks, record):
    """Once it has said in `marks` that it is inside a block, and not its first."""
    end = time.monotonic() + 300
    while time.monotonic() < end:
        working = actors()
        for pid, _ in working if len(working) == 2 else ():
            if (marks / str(pid)).exists() and (marks / str(pid)).stat().st_size >= 5:
                os.kill(pid, signal.SIGKILL)
                return record.extend(working)
        time.sleep(0.01)


def test_each_row_comes_once_though_a_worker_is_killed(tiny_settings, tmp_path, monkeypatch):
    texts = [f"第{number}次会议定在{number % 28 + 1}号下午" * 3 for number in range(2000)]
    texts[5] = None
    pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), tmp_path / "rows.parquet")

    class MarkingActor(xiyi.ray._Actor):
        def __call__(self, rows):
            with (tmp_path / str(os.getpid())).open("a") as mark:
                mark.write(".")
            return super().__call__(rows)

    monkeypatch.setattr(xiyi.ray, "_Actor", MarkingActor)
    seen = []
    threading.Thread(target=kill_a_busy_actor, args=(tmp_path, seen), daemon=True).start()
    xiyi.ray.extract(
        tmp_path / "rows.parquet", tmp_path / "out", TASK, settings=tiny_settings, **ALL
    )

    assert len({node for _, node in seen}) == 2
    rows = pq.read_table(tmp_path / "out").sort_by("id").to_pylist()
    assert [(row["id"], row["text"]) for row in rows] == list(enumerate(texts))
    assert "NoneType" in rows.pop(5)["error"]
    alone = Analyzer(**tiny_settings).extract_batch(filter(None, texts), TASK, **ALL)
    assert [json.loads(row["results"]) for row in rows] == [
        one.to_dict()["results"] for one in alone
    ]


def test_a_spreadsheets_cells_stay_as_they_are(tiny_settings, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.CSV").write_bytes(
        '\ufeffid,Text\r\n007,"两行\n文字"\r\n\r\n-1,=1+1\r\n'.encode()
    )
    (tmp_path / "in/_SUCCESS").touch()
    (tmp_path / "in/.checkpoints").mkdir()
    (tmp_path / "in/.checkpoints/a.csv").write_text("id,Text\n1,old")
    call = (tmp_path / "in", tmp_path / "out", ["甲", "乙"])
    xiyi.ray.classify(*call, settings=tiny_settings)

    rows = [row for file in tmp_path.glob("out/*.csv") for row in csv.DictReader(file.open())]
    label = Analyzer(**tiny_settings).classify
    assert sorted((row["id"], row["Text"], row["label"]) for row in rows) == [
        ("-1", "'=1+1", label("=1+1", "甲,乙").label),
        ("007", "两行\n文字", label("两行\n文字", "甲,乙").label),
    ]
    with pytest.raises(FileError, match="already has files"):
        xiyi.ray.classify(*call, settings=tiny_settings)


def test_a_damaged_line_harms_no_translation(tmp_path):
    lines = [
        '\ufeff{"id":1e400,"text":"a\u2028b"} ',
        "{bro\x1fken",
        "",
        '{"text":5}',
        '{"text":"c"}',
    ]
    Path(tmp_path / "rows.jsonl").write_bytes("\r\n".join(lines).encode())
    with Upstream(upper) as upstream:
        settings = {"upstream": upstream.url}
        xiyi.ray.translate(tmp_path / "rows.jsonl", tmp_path / "out", "zh", settings=settings)

    out = b"".join(file.read_bytes() for file in tmp_path.glob("out/*.jsonl")).decode()
    first, broken, last, number = sorted(out.split("\n")[:-1])
    assert first == '{"id":1e400,"text":"a\u2028b", "translation": "A\u2028B"}'
    assert json.loads(broken)["line"] == "{bro\x1fken" and "error" in json.loads(broken)
    assert json.loads(last) == {"text": "c", "translation": "C"}
    assert "not int" in json.loads(number)["error"]


def test_an_incomplete_translation_has_its_text_and_an_error(tmp_path):
    (tmp_path / "rows.csv").write_text("text\nthis is a sentence of a fair length to set it off.")
    with Upstream(loop) as upstream:
        settings = {"upstream": upstream.url}
        xiyi.ray.translate(tmp_path / "rows.csv", tmp_path / "out", "fr", settings=settings)

    (row,) = [row for file in tmp_path.glob("out/*.csv") for row in csv.DictReader(file.open())]
    assert row["translation"].startswith("THIS IS") and row["error"]
    assert [note["kind"] for note in json.loads(row["notes"])] == ["repetition"]


def test_examples_add_who_answered_and_what_is_near(tiny_settings, tmp_path):
    (tmp_path / "rows.csv").write_text("text\n申请退款\n快递没收到\n")
    options = {"examples": {"物流": ["商品没收到"], "退款": ["申请退款"]}, "nearest": 1}
    files = tmp_path / "rows.csv", tmp_path / "out"
    xiyi.ray.classify(*files, ["物流", "退款"], settings=tiny_settings, **options)

    rows = [row for file in tmp_path.glob("out/*.csv") for row in csv.DictReader(file.open())]
    answerers = {row["text"]: row["answered_by"] for row in rows}
    assert answerers == {"申请退款": "example", "快递没收到": "model"}
    assert [len(json.loads(row["nearest"])) for row in rows] == [1, 1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "id,Text,电话\n7,打13812345678,13812345678\n"),
        ("in.jsonl", '{"id":"7","text":"打13812345678","a":13812345678}\n{"text":"13812345678\n'),
    ],
)
def test_masked_files_hold_only_the_kept_columns(tiny_settings, tmp_path, name, content):
    (source := tmp_path / name).write_text(content)
    xiyi.ray.mask(source, tmp_path / "out", keep=["id"], kinds="mobile", settings=tiny_settings)
    written = "".join(file.read_text() for file in (tmp_path / "out").iterdir())
    assert "打[手机号]" in written and '"id"' in written
    assert "13812345678" not in written
    with pytest.raises(xiyi.InvalidArgumentError, match="holds the text"):
        xiyi.ray.mask(source, tmp_path / "other", keep=["TEXT"])


def test_each_row_counts_from_its_own_day(tiny_settings, tmp_path):
    days = ["2024-09-18 10:00", "2025/1/31", None, "某天"]
    table = pa.table({"id": range(4), "text": ["明天"] * 4, "sent": days})
    pq.write_table(table, source := tmp_path / "rows.parquet")
    asked = {"today_column": "sent", "threshold": 0, "settings": tiny_settings}
    xiyi.ray.extract(source, tmp_path / "out", {"日期": None}, **asked)
    *good, bad = pq.read_table(tmp_path / "out").sort_by("id").to_pylist()
    values = [json.loads(row["results"])[0].get("value") for row in good]
    assert values == ["2024-09-19", "2025-02-01", None]
    assert "today" in bad["error"]


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_the_workers_read_a_description(tiny_settings, tmp_path, monkeypatch, name):
    several, text = "判断紧急程度（高/中/低），再提取订单号", "订单A123456还没发货"
    expected = Analyzer(**tiny_settings).extract(text, several).to_dict()
    table = name.endswith("csv")
    (source := tmp_path / name).write_text(f"text\n{text}" if table else json.dumps({"text": text}))
    monkeypatch.setattr(xiyi.Task, "__init__", lambda *_: pytest.fail("the driver read it"))
    xiyi.ray.extract(source, tmp_path / "out", several, settings=tiny_settings)

    (file,) = (tmp_path / "out").iterdir()
    if table:
        (row,) = csv.DictReader(file.open())
        assert (json.loads(row["tasks"]), row["error"]) == (expected["tasks"], "")
    else:
        assert json.loads(file.read_text()) == expected
    with pytest.raises(xiyi.InvalidArgumentError, match="not understood"):
        xiyi.ray.extract(source, tmp_path / "other", " ", settings=tiny_settings)


def test_own_models_embeddings_are_numbers_in_parquet(own_settings, tmp_path):
    texts, settings = ["good film", None, "good " * 100], own_settings("embedder")
    pq.write_table(pa.table({"id": range(3), "text": texts}), source := tmp_path / "rows.parquet")
    xiyi.ray.embed(source, tmp_path / "out", settings=settings, actors=1, prompt_name="query")

    table = pq.read_table(tmp_path / "out").sort_by("id")
    assert table["embedding"].type.value_type == pa.float32()
    short, long = Predictor(**settings).embed_batch(texts[::2], prompt_name="query")
    assert table["embedding"].to_pylist() == [
        short.embedding.tolist(),
        None,
        long.embedding.tolist(),
    ]
    assert table["tokens_cut"].to_pylist() == [None, None, long.tokens_cut]
    assert [bool(error) for error in table["error"].to_pylist()] == [False, True, False]
    with pytest.raises(xiyi.InvalidArgumentError, match="embed"):
        xiyi.ray.extract(source, tmp_path / "other", settings=settings)
    with pytest.raises(xiyi.InvalidArgumentError, match="name a model"):
        xiyi.ray.classify(source, tmp_path / "other")


def test_own_models_read_a_second_column(own_settings, tmp_path):
    (source := tmp_path / "rows.csv").write_text("text,other\ngood film,bad food\n")

    def row_of(job, kind, **arguments):
        job(source, tmp_path / kind, settings=own_settings(kind), actors=1, **arguments)
        (file,) = (tmp_path / kind).iterdir()
        (row,) = csv.DictReader(file.open())
        return row, Predictor(**own_settings(kind))

    row, alone = row_of(xiyi.ray.classify, "classifier", pair_column="other")
    expected = alone.classify("good film", pair="bad food")
    assert (row["label"], json.loads(row["results"])) == (expected.label, [expected[0].to_dict()])
    row, alone = row_of(xiyi.ray.rerank, "reranker", query_column="other")
    assert float(row["score"]) == alone.rerank("bad food", ["good film"])[0].score


def test_own_models_entities_in_json_lines(own_settings, tmp_path):
    text, settings = "Ann Smith and Bob live in Oslo", own_settings("tagger")
    (source := tmp_path / "rows.jsonl").write_text(json.dumps({"text": text}))
    xiyi.ray.extract(source, tmp_path / "out", settings=settings, actors=1)
    (file,) = (tmp_path / "out").iterdir()
    assert json.loads(file.read_text()) == Predictor(**settings).extract(text).to_dict()
