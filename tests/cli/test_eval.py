"""`xiyi eval`. The tiny model's own answers serve as the labels."""

import json

import pytest

TEXTS = ["商品没收到", "申请退款", "好的", "the 商品"]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def answers(xiyi, *task):
    return xiyi.rows(*task, "--input", "-", stdin="\n".join(TEXTS).encode())


def test_a_model_agrees_with_itself_wherever_the_task_comes_from(xiyi, tmp_path):
    schema, low = '["商品","退款"]', ("--threshold", "0.02")
    rows = [
        {"text": row["text"], "spans": row["results"]}
        for row in answers(xiyi, "extract", "--schema", schema, *low)
    ]
    path = write_rows(tmp_path / "rows.jsonl", rows)
    (report,) = xiyi.rows("eval", "--input", path, "--schema", schema, *low)
    assert report["expected"] == sum(len(row["spans"]) for row in rows) > 0
    assert (report["exact"]["f1"], report["mistakes"]) == (1, [])

    own = write_rows(tmp_path / "own.jsonl", [{**row, "schema": schema} for row in rows])
    assert xiyi.rows("eval", own, *low) == [report]
    (tmp_path / "rows.schema.json").write_text(schema)
    assert xiyi.rows("eval", path, *low) == [report]


def test_a_spreadsheet_of_classes_with_faulty_rows(xiyi, tmp_path):
    chosen = [row["results"][0]["type"] for row in answers(xiyi, "classify", "--labels", "a,b")]
    chosen[0] = "a" if chosen[0] == "b" else "b"
    lines = [f"{text};{label.upper()}" for text, label in zip(TEXTS, chosen, strict=True)]
    path = tmp_path / "rows.csv"
    path.write_text("\r\n".join(["\ufeff工单", "Text;Label", *lines, "x;", "y;c"]))

    out, err = xiyi.run("eval", path, "--labels", "a,b", status=1)
    report = json.loads(out)
    assert (report["rows"], report["accuracy"], report["faulty_rows"]) == (4, 0.75, 2)
    assert [mistake["line"] for mistake in report["mistakes"]] == [3]
    assert "line 7: its label is empty" in err
    assert 'line 8: the task has no label "c"' in err
    out, _ = xiyi.run("eval", path, "--labels", "a,b", "--format", "pretty", status=1)
    assert out.decode().startswith("Rows: 4; accuracy 0.750 (0.30-0.95)")


def test_a_file_without_labels_is_a_wrong_call(xiyi):
    assert "no answer" in xiyi.run("eval", "-", stdin=b'{"text":"x"}', status=2)[1]


@pytest.mark.parametrize(
    "name", ["asap", "cmrc2018", "fewfc", "finre", "minutes", "ocnli", "resume", "tickets"]
)
def test_every_format_of_the_samples_is_read(xiyi, shared, tmp_path, name):
    for companion in (shared / "eval").glob(f"{name}.*"):
        (tmp_path / companion.name).write_bytes(companion.read_bytes())
    path = tmp_path / f"{name}.jsonl"
    path.write_bytes(b"\n".join(path.read_bytes().splitlines()[:3]))
    (report,) = xiyi.rows("eval", path, "--top", "1")
    assert report["rows"] == 3
    assert report["expected"] > 0


@pytest.mark.parametrize(
    "task",
    [
        ("--labels", "物流,退款,咨询"),
        ("--labels", "物流>快递,物流>地点,退款>申请,退款>订单"),
        ("--labels", "物流,退款,咨询", "--multi"),
        ("--schema", '{"商品":{"退款":null}}'),
    ],
    ids=["classes", "subclasses", "several", "spans"],
)
def test_each_threshold_that_is_named_keeps_what_it_is_shown_with(xiyi, tmp_path, task):
    texts = [a + b + c for a in TEXTS for b in ("快递", "公司") for c in ("", "问题", "时间")] * 2
    command, spans = ("classify", False) if task[0] == "--labels" else ("extract", True)
    single, low = not spans and "--multi" not in task, ("--threshold", "0.02")

    def run(*options):
        return xiyi.rows(command, *task, "--input", "-", *options, stdin="\n".join(texts).encode())

    def paths(results):
        return [">".join([one["type"], *paths(one.get("children", ()))][:2]) for one in results]

    def count(results):
        return sum(1 + count(one.get("children", ())) for one in results)

    def label(row):
        if spans:
            return {"spans": row["results"][:1]}
        return {"label": paths(row["results"])[0]} if single else {"labels": ["物流"]}

    path = write_rows(tmp_path / "rows.jsonl", [row | label(row) for row in run(*low)])
    (report,) = xiyi.rows("eval", path, *task, *(() if single else low))
    coverage = report["coverage"]
    assert coverage["unit"] == ("rows" if single else "results")
    assert len(coverage["points"]) > 5
    for point in coverage["points"][1::3]:
        threshold = ("--threshold", str(point["threshold"]))
        counts = [count(row["results"]) for row in run(*threshold)]
        assert point["kept"] == (counts.count(1 + (">" in task[1])) if single else sum(counts))
        if not single:
            (again,) = xiyi.rows("eval", path, *task, *threshold)
            assert again["exact"]["precision"] == point["precision"]
            assert again["exact"]["recall"] == point["recall"]
    if single:
        assert coverage["reached"] == coverage["assured"] == coverage["points"][0]
        shown = xiyi.run("eval", path, *task, "--target-precision", "0.95", "--format", "pretty")[0]
        assert b"keeps 48 of 48 rows (100%)" in shown and b"New rows may fall short" in shown
