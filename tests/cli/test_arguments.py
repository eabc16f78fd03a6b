"""How options, documents and nested classes reach the service, and what comes back."""

import csv
import io
import json

import pytest
from conftest import Command
from upstream import Upstream, upper

NESTED = ("classify", "商品没收到", "--labels", "售后>退款,售后>换货,物流>丢件,物流>错发")


@pytest.fixture
def upstream():
    with Upstream(upper, names=("Hy-MT2-1.8B",)) as server:
        yield server


@pytest.fixture
def remote(upstream):
    return Command("--to", "fr", "--upstream", upstream.url)


def sheet_row(xiyi, *call):
    out, _ = xiyi.run(*call, "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(out.decode("utf-8-sig")))
    return row


def test_a_sheet_has_the_confidence_of_a_whole_path(xiyi):
    row = sheet_row(xiyi, *NESTED)
    (parent,) = json.loads(row["results"])
    (child,) = parent["children"]
    assert row["label"] == f"{parent['type']}>{child['type']}"
    whole = float(row["confidence"])
    assert whole == pytest.approx(parent["confidence"] * child["confidence"], abs=2e-4)
    assert whole < child["confidence"]
    assert sheet_row(xiyi, *NESTED, "--threshold", f"{whole - 1e-3}")["label"] == row["label"]
    assert sheet_row(xiyi, *NESTED, "--threshold", f"{whole + 1e-3}")["label"] != row["label"]


def test_a_class_spans_the_text_in_the_rex_format(xiyi):
    (row,) = xiyi.rows(*NESTED, "--format", "rex")
    assert [(step["span"], step["offset"]) for step in row["output"][0]] == [
        (NESTED[1], [0, 5])
    ] * 2


def test_flags_overrule_a_piped_configuration(xiyi):
    call = ("bench", "--seconds", "0.01", "--latency-only", "--config", "/dev/stdin")
    (report,) = xiyi.rows(*call, "--precision", "FP32", stdin=b'{"precision":"int8","threads":1}')
    assert (report["precision"], report["threads"]) == ("fp32", 1)


def test_the_output_may_not_be_the_file_of_named_tasks(xiyi, tmp_path):
    (tmp_path / "tasks.json").write_text("{}")
    (tmp_path / "c.json").write_text('{"tasks":"tasks.json"}')
    call = (*NESTED, "--config", tmp_path / "c.json", "--output", tmp_path / "tasks.json")
    assert "named tasks" in xiyi.run(*call, status=2)[1]
    assert (tmp_path / "tasks.json").read_text() == "{}"


def test_more_than_64_rows_can_be_context(remote, upstream):
    stdin = "".join(f"w{i}\n" for i in range(70)).encode()
    remote.run("translate", "--input", "-", "--context-sentences", "1000000", stdin=stdin)
    prompt = next(p for p in upstream.prompts if "w69" in p)
    assert "w0\nw1\n" in prompt


def test_a_pipe_gets_a_retry_that_begins_otherwise(remote, upstream):
    good = "voici une traduction entière de la phrase, de longueur convenable."
    upstream.model = lambda call: (
        good if call.attempt > 1 else "un mauvais début " + "et puis " * 300
    )
    text = "this is a sentence of a fair length, which sets it off."
    assert remote.run("translate", text, "--format", "text")[0].decode() == good + "\n"


def test_a_piped_document_keeps_its_mark_and_encoding(remote):
    call = ("translate", "--input", "-", "--markup", "html")
    out, _ = remote.run(*call, stdin="\ufeff<p>one</p>".encode("utf-16-be"))
    assert out == "\ufeff<p>ONE</p>".encode("utf-16-be")


def test_a_document_that_is_nested_too_deeply_is_a_wrong_call(remote, tmp_path):
    (tmp_path / "a.html").write_text("<div>" * 5000 + "x")
    assert "a.html" in remote.run("translate", "--input", tmp_path / "a.html", status=2)[1]
