"""int8, and a GPU, against fp32, on the real weights and on every row of the samples."""

import json
from functools import cache

import pytest
from conftest import Command

pytestmark = pytest.mark.slow

CLASSES = ("tickets", "tnews", "eprstmt", "xsid_intent", "crosswoz_intent", "ocnli")
SPANS = ("refunds", "minutes", "cluener", "msra", "resume", "crosswoz_slots", "xsid_slots")


@cache
def results_of(folder, name, verb, option, instruction_set=""):
    rows = map(json.loads, (folder / f"{name}.jsonl").read_bytes().splitlines())
    texts = [
        f"段落1：{row['text']}；段落2：{row['text_pair']}" if "text_pair" in row else row["text"]
        for row in rows
    ]
    words = folder / f"{name}.task.txt"
    task = (
        ("--task-file", words) if words.exists() else ("--schema", folder / f"{name}.schema.json")
    )
    stdin = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    call = (*verb.split(), *task, "--input", "-", option)
    return [row["results"] for row in Command(XIYI_ISA=instruction_set).rows(*call, stdin=stdin)]


# Only AVX2 quantises in a way of its own.
@pytest.fixture(params=["fastest", "avx2", "cuda"])
def in_both_precisions(request, shared, default_model):
    option, instruction_set = "--precision=int8", request.param.replace("fastest", "")
    if request.param == "cuda":
        request.getfixturevalue("real_gpu")
        option, instruction_set = "--device=cuda", ""
    if Command(XIYI_ISA=instruction_set).start("pull").wait() != 0:
        pytest.skip(f"this processor has no {instruction_set}")
    return lambda name, verb: (
        results_of(shared / "eval", name, verb, option, instruction_set),
        results_of(shared / "eval", name, verb, "--precision=fp32"),
    )


def best_class(results):
    return (results[0]["type"], *best_class(results[0].get("children"))) if results else ()


def spans_in(results, parent):
    for result in results:
        span = (parent, result["type"], result["start"], result["end"])
        yield span
        yield from spans_in(result.get("children", []), span)


def f1_of(found, expected):
    return 2 * len(found & expected) / (len(found) + len(expected))


def test_it_keeps_fp32s_classes(in_both_precisions):
    same = []
    for name in CLASSES:
        rows = zip(*in_both_precisions(name, "classify"), strict=True)
        agreements = [best_class(fast) == best_class(fp32) for fast, fp32 in rows]
        print(f"\n{name}: {sum(agreements)} of {len(agreements)}", end="")
        same += agreements
    print(f"\nthe same class on {sum(same) / len(same):.2%} of {len(same)} rows")
    assert sum(same) >= 0.99 * len(same)


def test_it_keeps_fp32s_spans(in_both_precisions):
    scores = []
    for name in SPANS:
        fast, fp32 = (
            {span for number, results in enumerate(rows) for span in spans_in(results, number)}
            for rows in in_both_precisions(name, "extract")
        )
        scores.append(f1_of(fast, fp32))
        print(f"\n{name}: F1 {scores[-1]:.3f} against {len(fp32)} spans", end="")
    assert min(scores) >= 0.97


def test_it_keeps_fp32s_aspects(in_both_precisions):
    """A review is about several aspects, so what counts is which are found, and not their order."""
    both = in_both_precisions("asap", "classify --multi")
    fast, fp32 = (
        {(number, *best_class([aspect])) for number, row in enumerate(rows) for aspect in row}
        for rows in both
    )
    score = f1_of(fast, fp32)
    same_first = sum(best_class(a) == best_class(b) for a, b in zip(*both, strict=True))
    print(f"\nasap: F1 {score:.3f} against {len(fp32)} aspects; {same_first} rows begin alike")
    assert score >= 0.97
