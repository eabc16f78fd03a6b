"""Users' own BERT models through the command, with the tiny ones."""

import csv
import io
import json
import math
import shutil
from pathlib import Path
from typing import Any

import openpyxl
import pytest
from conftest import Command, parse_lines

TEXTS = [
    "The film was great",
    "bad food, late parcel",
    "Ann lives in Oslo.",
    "商品没收到，申请退款",
    "hello world",
    "What is the capital?",
    "我很喜欢北京",
    "Bob Smith works in New York",
]
LINES = "\n".join(TEXTS).encode()
STDIN = ("--input", "-")
CLASSES = ["negative", "neutral", "positive"]
QUERY = ("--query", "where is Ann")
# For each kind of model, a call and the key that it adds.
JOBS = {
    "classifier": (("classify",), "results"),
    "tagger": (("extract",), "results"),
    "embedder": (("embed",), "embedding"),
    "reranker": (("rerank", *QUERY), "score"),
}
QUICK = ("--seconds", "0.01")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Path("in.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [(index, text, TEXTS[index % 2]) for index, text in enumerate(TEXTS)]
        csv.writer(file).writerows([("id", "text", "other"), *rows])


def json_lines(*rows: dict[str, Any]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def table(data: bytes) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def sheet(path: str) -> list[dict[str, Any]]:
    header, *rows = openpyxl.load_workbook(path).worksheets[0].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def best(row: dict[str, Any]) -> str:
    return str(row["results"][0]["type"])


def test_a_classifier_answers_in_its_own_labels(own_model):
    model = own_model("classifier")
    plain = model.rows("classify", *STDIN, stdin=LINES)
    full = model.rows("classify", *STDIN, "--top", "3", stdin=LINES)
    assert len({best(row) for row in plain}) > 1
    for one, every in zip(plain, full, strict=True):
        assert one["results"] == every["results"][:1]
        assert sorted(result["type"] for result in every["results"]) == CLASSES
        assert sum(result["confidence"] for result in every["results"]) == pytest.approx(1, 1e-3)
    (raw,) = model.rows("classify", TEXTS[0], "--top", "3", "--raw-scores")
    powers = [math.exp(result["confidence"]) for result in raw["results"]]
    assert powers[0] / sum(powers) == pytest.approx(plain[0]["results"][0]["confidence"], abs=1e-3)


def test_a_blank_text_has_no_class(own_model):
    assert own_model("classifier").rows("classify", " ") == [{"text": " ", "results": []}]


def test_several_labels_are_judged_alone(own_model):
    model = own_model("multi-label")
    rows = model.rows("classify", *STDIN, stdin=LINES)
    full = model.rows("classify", *STDIN, "--threshold", "0", stdin=LINES)
    assert max(len(row["results"]) for row in rows) > 1
    for row, every in zip(rows, full, strict=True):
        assert len(every["results"]) == 4
        assert row["results"] == [r for r in every["results"] if r["confidence"] >= 0.5]


def test_a_pair_comes_from_an_option_or_a_column(own_model):
    model = own_model("classifier")
    (alone,) = model.rows("classify", TEXTS[2])
    (paired,) = model.rows("classify", TEXTS[2], "--pair", TEXTS[0])
    assert paired["results"] != alone["results"]
    others = [{"b": TEXTS[0]}, {"b": ""}, {}, {"b": [1]}]
    stdin = json_lines(*({"text": TEXTS[2], **other} for other in others))
    rows = model.rows("classify", *STDIN, "--pair-column", "b", stdin=stdin, status=1)
    assert [row.get("results") for row in rows] == [paired["results"], alone["results"], None, None]
    assert "no field" in rows[2]["error"] and "not a text" in rows[3]["error"]


def test_entities_select_their_words_even_far_into_a_text(own_model):
    text = " ".join(TEXTS * 8)
    (row,) = own_model("tagger").rows("extract", text)
    assert "tokens_cut" not in row
    assert {entity["type"] for entity in row["results"]} == {"PER", "LOC"}
    assert all(text[entity["start"] : entity["end"]] == entity["text"] for entity in row["results"])
    assert row["results"][-1]["end"] > 0.9 * len(text)


def test_embeddings_take_prompts_and_dimensions(own_model):
    def embed(*arguments: str) -> list[float]:
        return list(own_model("embedder").rows("embed", *arguments)[0]["embedding"])

    plain = embed("cat")
    assert len(plain) == 64 and math.hypot(*plain) == pytest.approx(1)
    prompted = embed("cat", "--prompt-name", "query")
    assert prompted == embed("cat", "--prompt", "query: ") == embed("query: cat") != plain
    shortened = [value / math.hypot(*plain[:8]) for value in plain[:8]]
    assert embed("cat", "--dimensions", "8") == pytest.approx(shortened, abs=1e-6)


def test_each_argument_is_one_text(own_model):
    texts = ["[微笑]", "[a,b]", "", "{}", "embed", "-5 degrees", "--top"]
    model = own_model("embedder")
    bare = Command(**model.environment)
    assert [row["text"] for row in bare.rows("embed", *model.model, "--", *texts)] == texts


def test_a_file_keeps_its_order_and_arguments_come_best_first(own_model):
    model = own_model("reranker")
    rows = model.rows("rerank", *QUERY, *STDIN, stdin=LINES)
    assert [row["text"] for row in rows] == TEXTS
    ranked = sorted(
        ({**row, "index": index} for index, row in enumerate(rows)), key=lambda row: -row["score"]
    )
    assert [row["text"] for row in ranked] != TEXTS
    assert model.rows("rerank", *QUERY, *TEXTS) == ranked
    assert model.rows("rerank", *QUERY, *STDIN, "--top", "3", stdin=LINES) == ranked[:3]
    shown = model.run("rerank", *QUERY, *TEXTS, "--format", "pretty")[0].decode().splitlines()
    assert shown[::2] == [row["text"] for row in ranked]


def test_each_row_may_have_its_own_query(own_model):
    model = own_model("reranker")
    call = ("rerank", "--input", "in.csv", "--query-column", "other")
    rows = model.rows(*call)
    (alone,) = model.rows("rerank", "--query", TEXTS[1], TEXTS[3])
    assert rows[3]["score"] == alone["score"]
    model.run(*call, "--top", "2", "--output", "top.csv")
    expected = [
        row["id"]
        for own in (rows[::2], rows[1::2])
        for row in sorted(own, key=lambda r: -r["score"])[:2]
    ]
    top = table(Path("top.csv").read_bytes())
    assert [row["id"] for row in top] == [row["index"] for row in top] == expected
    assert f"== {TEXTS[1]} ==" in model.run(*call, "--top", "1", "--format", "pretty")[0].decode()
    stdin = json_lines({"text": "a", "q": " "}, {"text": "b", "q": "c"})
    rows = model.rows("rerank", *STDIN, "--query-column", "q", stdin=stdin, status=1)
    assert "empty" in rows[0]["error"] and "score" in rows[1]


@pytest.mark.parametrize("kind", JOBS)
def test_a_bad_row_fails_alone(own_model, kind):
    call, key = JOBS[kind]
    stdin = json_lines({"text": TEXTS[0]}) + b"{broken\n" + json_lines({"text": TEXTS[1]})
    out, err = own_model(kind).run(*call, *STDIN, stdin=stdin, status=1)
    first, broken, last = parse_lines(out)
    assert "error" in broken and key not in broken and "line 2" in err
    for row in (first, last):
        assert own_model(kind).rows(*call, row["text"])[0][key] == row[key]


@pytest.mark.parametrize("kind", JOBS)
def test_every_format_has_the_same_answers(own_model, kind):
    (call, key), model = JOBS[kind], own_model(kind)
    rows = model.rows(*call, "--input", "in.csv")
    model.run(*call, "--input", "in.csv", "--output", "out.csv")
    model.run(*call, "--input", "in.csv", "--output", "out.xlsx")
    written = zip(rows, table(Path("out.csv").read_bytes()), sheet("out.xlsx"), strict=True)
    for row, line, cells in written:
        assert row["other"] == line["other"] == cells["other"]
        assert json.loads(line[key]) == row[key]
        if kind == "classifier":
            assert line["label"] == cells["label"] == best(row)
        elif kind == "tagger":
            people = "；".join(found["text"] for found in row[key] if found["type"] == "PER")
            assert line["PER"] == (cells["PER"] or "") == people
        else:
            assert (json.loads(cells[key]) if kind == "embedder" else cells[key]) == row[key]
    model.run(*call, "--input", "out.xlsx", "--output", "again.xlsx")
    assert sheet("again.xlsx") == sheet("out.xlsx")


@pytest.mark.parametrize("kind", ["embedder", "reranker"])
def test_a_text_that_is_cut_says_so(own_model, kind):
    (call, _), model = JOBS[kind], own_model(kind)
    room = 62 if kind == "embedder" else 58
    stdin = "\n".join("cat " * count for count in (room, room + 1, room + 30)).encode()
    out, err = model.run(*call, *STDIN, stdin=stdin)
    assert [row.get("tokens_cut") for row in parse_lines(out)] == [None, 1, 30]
    assert err.count("cut to the model's 64 tokens: 2") == 1
    out, _ = model.run(*call, *STDIN, "--format", "csv", stdin=stdin)
    assert [row["tokens_cut"] for row in table(out)] == ["", "1", "30"]
    model.run(*call, *STDIN, "--output", "out.xlsx", stdin=stdin)
    assert [row["tokens_cut"] for row in sheet("out.xlsx")] == [None, 1, 30]
    assert b"tokens_cut: 30" in model.run(*call, *STDIN, "--format", "pretty", stdin=stdin)[0]
    rows = model.rows(*call, *STDIN, "--truncate=false", stdin=stdin, status=1)
    assert ["error" in row for row in rows] == [False, True, True]


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("kind", JOBS)
def test_a_torn_output_is_resumed(own_model, kind, output):
    call = (*JOBS[kind][0], "--input", "in.csv", "--output", output)
    own_model(kind).run(*call)
    whole = Path(output).read_bytes()
    Path(output).write_bytes(whole[: len(whole) // 2])
    own_model(kind).run(*call, "--resume")
    assert Path(output).read_bytes() == whole


@pytest.mark.parametrize("output", ["out.jsonl", "out.xlsx"])
@pytest.mark.parametrize(
    ("kind", "call", "others"),
    [
        (
            "classifier",
            ["classify"],
            ["--top=2", "--pair=a", "--pair-column=other", "--raw-scores"],
        ),
        ("embedder", ["embed"], ["--prompt=a", "--prompt-name=query", "--dimensions=8"]),
        ("reranker", ["rerank", *QUERY], ["--truncate=false", "--precision=fp32"]),
    ],
)
def test_other_options_are_not_resumed(own_model, kind, call, others, output):
    call = [*call, "--input", "in.csv", "--output", output, "--resume"]
    own_model(kind).run(*call)
    for option in others:
        assert f"{option.split('=')[0]} was" in own_model(kind).run(*call, option, status=2)[1]


def test_another_model_or_query_is_not_resumed(own_model, xiyi, tiny):
    files = ("--input", "in.csv", "--output", "out.jsonl", "--resume")
    own_model("classifier").run("classify", *files)
    assert "the model was" in own_model("multi-label").run("classify", *files, status=2)[1]
    assert "the command was" in xiyi.run("classify", "--labels", "a,b", *files, status=2)[1]
    shutil.copytree(tiny / "bert-classifier", "moved")
    moved = Command("--model", "moved", XIYI_CACHE_DIR=tiny / "c")
    moved.run("classify", *files)
    assert "of the model" in moved.run("classify", "a", "--output", "moved/vocab.txt", status=2)[1]
    Path("out.jsonl").unlink()
    own_model("reranker").run("rerank", *QUERY, *files)
    assert "--query was" in own_model("reranker").run("rerank", "--query", "b", *files, status=2)[1]


@pytest.mark.parametrize(
    ("kind", "call", "cause"),
    [
        ("classifier", "classify a --labels x,y", "--labels is for xiyi's default model"),
        ("classifier", "classify a --examples in.csv", "--examples is for"),
        ("classifier", "classify a --multi", "--multi is for"),
        ("classifier", "classify a --window 50", "--window is for"),
        ("classifier", "classify a --adapter in.csv", "adapter"),
        ("classifier", "classify a --format rex", "--format rex"),
        ("classifier", "classify a --column text", "requires --input"),
        ("classifier", "classify --input in.csv --pair-column b", 'no column "b"'),
        ("classifier", "extract a", "use classify"),
        ("classifier", "embed a", "use classify"),
        ("classifier", "mask a", "mask needs"),
        ("classifier", "suggest --input in.csv --count 2 --labels x,y", "suggest needs"),
        ("tagger", "extract a --task 提取人名", "--task is for"),
        ("tagger", "extract a --conversation", "--conversation is for"),
        ("tagger", "classify a", "use extract"),
        ("embedder", "classify a", "no classifier"),
        ("embedder", "embed a --prompt-name other", "passage query"),
        ("embedder", "embed a --dimensions 65", "at most 64"),
        ("embedder", "embed a --input in.csv", "not both"),
        ("embedder", "eval in.csv", "embeddings"),
        ("reranker", "rerank a", "--query"),
        ("reranker", "rerank a --query q --top x", "--top"),
        ("reranker", "rerank --query q --input in.csv --top 2 --output out.xlsx", "--top"),
        ("reranker", "rerank --query q --input in.csv --top 2 --output out --resume", "--resume"),
    ],
)
def test_wrong_calls(own_model, kind, call, cause):
    out, err = own_model(kind).run(*call.split(), status=2)
    assert cause in err and not out
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("embed a", "embed needs --model"),
        ("rerank a --query q --model default", "rerank needs --model"),
        ("classify a --labels x,y --pair b", "--pair is for a model with labels of its own"),
        ("extract a", "give a task"),
        ("tune default", "xiyi bench"),
    ],
)
def test_the_default_model_is_refused_before_it_is_sought(tmp_path, call, cause):
    bare = Command(XIYI_CACHE_DIR=tmp_path, HF_HOME=tmp_path, HF_HUB_OFFLINE=1)
    assert cause in bare.run(*call.split(), status=2)[1]


def test_tokens_are_the_models_own(own_model, tiny):
    pieces = (tiny / "bert-tagger/vocab.txt").read_text().splitlines()
    (row,) = own_model("tagger").rows("tokenize", "working[SEP]北京")
    assert [pieces[index] for index in row["ids"]] == ["work", "##ing", "[SEP]", "北", "京"]
    assert row["tokens"] == ["work", "ing", "[SEP]", "北", "京"]


@pytest.mark.parametrize("by_id", [False, True])
@pytest.mark.parametrize("column", ["text_pair", "other"])
def test_eval_scores_classes_and_pairs(own_model, by_id, column):
    model = own_model("classifier")
    answered = model.rows("classify", "--input", "in.csv", "--pair-column", "other")
    ids = [CLASSES.index(best(row)) for row in answered]
    ids[:2] = [(index + 1) % 3 for index in ids[:2]]
    rows = [
        {"text": row["text"], column: row["other"], "label": index if by_id else CLASSES[index]}
        for row, index in zip(answered, ids, strict=True)
    ]
    stdin = json_lines(*rows, {**rows[0], "label": "angry"})
    named = ("--pair-column", column) if column == "other" else ()
    out, err = model.run("eval", "-", *named, stdin=stdin, status=1)
    report = json.loads(out)
    assert (report["rows"], report["accuracy"], report["faulty_rows"]) == (8, 0.75, 1)
    assert "angry" in err


def test_eval_scores_entities(own_model):
    answered = own_model("tagger").rows("extract", *STDIN, stdin=LINES)
    found = sum(len(row["results"]) for row in answered)
    max(answered, key=lambda row: len(row["results"]))["results"].pop()
    stdin = json_lines(*({"text": row["text"], "spans": row["results"]} for row in answered))
    (report,) = own_model("tagger").rows("eval", "-", stdin=stdin)
    assert (report["found"], report["expected"], report["exact"]["recall"]) == (found, found - 1, 1)


@pytest.mark.parametrize("kind", JOBS)
def test_bench_does_what_the_model_is_for(own_model, kind):
    (report,) = own_model(kind).rows("bench", "the cat", *JOBS[kind][0][1:], *QUICK)
    assert report["latency_ms"]["tokens_per_request"] == (8 if kind == "reranker" else 4)
    assert report["throughput"]["requests"] > 0


def test_tune_writes_settings_that_a_run_takes(own_model):
    model = own_model("embedder")
    Path("c.json").write_text('{"queue_capacity": 99}')
    call = ("tune", *QUICK, "--p99", "1e6", "--max-batch-size", "2", "--output", "c.json")
    (chosen,) = [trial for trial in model.rows(*call) if trial["best"]]
    settings = json.loads(Path("c.json").read_text())
    assert settings["queue_capacity"] == 99
    assert settings["batching"] == {"max_batch_size": chosen["batch_size"]}
    (report,) = model.rows("bench", *QUICK, "--latency-only", "--config", "c.json")
    assert report["workers"] == chosen["instances"]
