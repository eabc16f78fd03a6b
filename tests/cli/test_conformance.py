"""Whole answers against the published implementations'."""

import json

import pytest
from conftest import Command, parse_lines

FP32 = ("--precision", "fp32")


def confidences(results, path=()):
    found = {}
    for result in results:
        key = (*path, (result["type"], result["text"], result["start"], result["end"]))
        found |= {key: result["confidence"], **confidences(result.get("children", []), key)}
    return found


@pytest.fixture(scope="module")
def rex(shared, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return Command("--model", shared / "rex-tiny/model", *FP32, XIYI_CACHE_DIR=cache)


@pytest.fixture(scope="module")
def rex_cases(shared):
    return parse_lines((shared / "rex-tiny/cases.jsonl").read_bytes())


def test_default_tokens(shared, default_model):
    for row in default_model.rows("tokenize", "--input", shared / "default-model/tokens.jsonl"):
        assert row["ids"] == row["input_ids"]
        for (start, end), (their_start, their_end) in zip(
            row["offsets"], row["input_offsets"], strict=True
        ):
            # A token keeps a combining accent that the reference's offsets leave out.
            assert start == their_start
            assert end == their_end or row["text"][their_end:end] == "\u0301"


def test_default_extraction_with_a_version_1_adapter(shared, default_model):
    adapter = ("--adapter", shared / "default-model/adapter.safetensors")
    for row in parse_lines((shared / "default-model/extract.jsonl").read_bytes()):
        task = ("--schema", json.dumps(row["schema"]), "--window", "1000", *FP32, *adapter)
        (answer,) = default_model.rows("extract", row["text"], *task)
        expected = pytest.approx(confidences(row["results"]), abs=2e-3)
        assert confidences(answer["results"]) == expected


def test_rex_tokens(shared, rex):
    for row in rex.rows("tokenize", "--input", shared / "rex-tiny/tokens.jsonl"):
        assert (row["ids"], row["offsets"]) == (row["input_ids"], row["input_offsets"])


def test_rex_paths_in_upstreams_order(rex, rex_cases):
    for case in rex_cases:
        task = ("--schema", json.dumps(case["schema"]), "--format", "rex")
        (answer,) = rex.rows("extract", case["text"], *task)
        if not case["quirks"]:
            assert answer["output"] == case["output"], case["id"]
        elif case["quirks"] == ["overlap_duplicate"]:
            once = list(dict.fromkeys(map(json.dumps, case["output"])))
            assert list(map(json.dumps, answer["output"])) == once


def test_rex_class_confidences(rex, rex_cases):
    cases = [case for case in rex_cases if "candidates" in case and not case["quirks"]]
    assert cases
    for case in cases:
        marker, text = case["text"].split("]", 1)
        multi = ("--multi",) if "MULTI" in marker else ()
        (answer,) = rex.rows("classify", text, "--schema", json.dumps(case["schema"]), *multi)
        best = max(case["candidates"], key=lambda p: sum(s["confidence"] for s in p) / len(p))
        results = answer["results"]
        for step in best:
            assert results[0]["type"] == step["type"], case["id"]
            assert results[0]["confidence"] == pytest.approx(step["confidence"], abs=2e-4)
            results = results[0].get("children")
