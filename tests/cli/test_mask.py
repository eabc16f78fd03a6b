"""`xiyi mask`, and --mask-upstream."""

import json
import re

import pytest
from conftest import parse_lines
from upstream import Upstream, opinion

MOBILE = "13812345678"
# The tiny model's names are arbitrary, and none is so confident.
MASK = ("mask", "--threshold", "1")


def test_a_text_comes_back_without_its_original(xiyi):
    assert xiyi.rows(*MASK, f"😀打{MOBILE}") == [
        {"line": 1, "masked": "😀打[手机号]", "spans": [{"type": "mobile", "start": 2, "end": 7}]}
    ]
    options = ("--style", "partial", "--kinds", "mobile, email", "--format", "text")
    assert xiyi.run("mask", f"王先生{MOBILE}", *options)[0].decode() == "王先生138****5678\n"
    assert "credit_code" in xiyi.run("mask", "甲", "--kinds", "name,phones", status=2)[1]


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.txt"])
@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("in.csv", f"id,电话,内容\n7,{MOBILE},打{MOBILE}\n8,,甲,{MOBILE},{MOBILE}\n", 0),
        ("in.csv", f"{MOBILE}\n打{MOBILE}\n", 0),
        ("in.txt", f"打{MOBILE}\n", 0),
        ("in.jsonl", f'{{"Text":"打{MOBILE}","a":"{MOBILE}"}}\n{{"text":"{MOBILE}\n', 1),
        ("in.jsonl", f'{{"text":"打{MOBILE}"}}\n{{"text":{MOBILE}}}\n{{"{MOBILE}":1}}\n', 1),
        ("in.csv", f"text\n打{MOBILE}\n{MOBILE * 20}\n", 1),
    ],
)
def test_no_file_or_message_holds_the_original(xiyi, tmp_path, name, content, status, output):
    (source := tmp_path / name).write_text(content)
    (config := tmp_path / "config.json").write_text('{"limits":{"max_text_bytes":100}}')
    (folder := tmp_path / "made").mkdir()
    files = ("--input", source, "--output", folder / output, "--config", config)
    said = xiyi.run(*MASK, *files, status=status)[1]
    assert "打[手机号]" in (folder / output).read_text()
    assert MOBILE not in said + "".join(path.read_text() for path in folder.iterdir())


def test_only_the_named_columns_are_kept(xiyi, tmp_path):
    (source := tmp_path / "in.csv").write_text(
        f"姓名,内容,id\n周敏,打{MOBILE},7\n李雷,打,{MOBILE},8\n"
    )
    rows = xiyi.rows(*MASK, "--input", source, "--keep", "id")
    assert [list(row.values())[:-1] for row in rows] == [[2, "7", "打[手机号]"], [3, "打"]]
    assert "holds the text" in xiyi.run(*MASK, "--input", source, "--keep", "内容", status=2)[1]
    assert "no column" in xiyi.run(*MASK, "--input", source, "--keep", "ID2", status=2)[1]


def test_a_transcript_is_masked_as_one_text(xiyi, tmp_path):
    options = ("--style", "pseudonym", "--format", "text")
    (source := tmp_path / "in.txt").write_text("客服：林一在吗\n\n林一：在\n")
    out = xiyi.run(*MASK, "--input", source, *options)[0]
    assert out.decode() == "客服：[姓名1]在吗\n\n[姓名1]：在\n"
    turns = [{"speaker": "客服", "text": "林一在吗"}, {"speaker": "林一", "text": "在"}]
    (source := tmp_path / "in.jsonl").write_text(json.dumps({"turns": turns}))
    out = xiyi.run(*MASK, "--input", source)[0].decode()
    assert "林一" not in out and "客服" in out


def test_a_kept_text_is_the_rows_own_and_not_its_transcript(xiyi, tmp_path):
    row = {"messages": [{"role": "user", "content": f"打{MOBILE}"}]}
    lines = map(json.dumps, [row, row | {"text": "标题"}])
    (source := tmp_path / "in.jsonl").write_text("\n".join(lines))
    rows = xiyi.rows(*MASK, "--input", source, "--column", "messages", "--keep", "text")
    assert [one.get("text") for one in rows] == [None, "标题"]
    assert MOBILE not in json.dumps(rows)


def test_the_limit_on_a_text_holds_for_each_line_and_without_the_model(xiyi, tmp_path):
    (config := tmp_path / "config.json").write_text('{"limits":{"max_text_bytes":100}}')
    (source := tmp_path / "in.txt").write_text(f"打{MOBILE}\n" * 30 + "\n打13912345678\n")
    files = ("--input", source, "--output", tmp_path / "out.txt", "--config", config)
    xiyi.run(*MASK, *files, "--style", "pseudonym")
    assert (tmp_path / "out.txt").read_text() == "打[手机号1]\n" * 30 + "\n打[手机号2]\n"
    out, said = xiyi.run("mask", "打" * 40, "--kinds", "mobile", "--config", config, status=1)
    assert "max_text_bytes" in out.decode() + said


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_run_resumes_only_with_its_own_input_and_settings(xiyi, tmp_path, name):
    source, output = tmp_path / "in.txt", tmp_path / name
    source.write_text("".join(f"第{row}个{MOBILE}\n" for row in range(40)))
    line = (*MASK, "--input", source, "--output", output)
    xiyi.run(*line)
    whole = output.read_bytes()
    output.write_bytes(whole[: len(whole) // 2])
    xiyi.run(*line, "--resume")
    assert output.read_bytes() == whole
    assert "--style" in xiyi.run(*line, "--resume", "--style", "partial", status=2)[1]
    source.write_text("别的\n" * 40)
    assert "the input" in xiyi.run(*line, "--resume", status=2)[1]


def asking(upstream):
    return "--upstream", upstream.url, "--ask-below", "1", "--mask-upstream"


def test_the_upstream_sees_pseudonyms_and_results_have_the_real_words(xiyi):
    text = f"😀打{MOBILE}，或138-1234-5678"
    with Upstream(opinion(lambda sent: {"号": re.findall(r"\[.*?\]", sent)})) as upstream:
        (row,) = xiyi.rows("extract", text, "--schema", '{"号":null}', *asking(upstream))
    assert "5678" not in json.dumps(upstream.calls[0].body)
    assert row["answered_by"] == "upstream"
    assert all(text[one["start"] : one["end"]] == one["text"] for one in row["results"])
    assert all(any(n in one["text"] for one in row["results"]) for n in (MOBILE, "138-1234-5678"))


def test_the_upstreams_spans_get_values_and_speakers(xiyi):
    line = ("extract", "客服：您好\n客户(10:02:11): 打138 1234 5678", "--schema", '{"手机号":null}')
    with Upstream(opinion(lambda sent: {"手机号": re.findall(r"\[.*?\]", sent)[-1:]})) as upstream:
        (row,) = xiyi.rows(*line, "--conversation", *asking(upstream))
        assert "speaker" in xiyi.run(*line, "--speaker", "客户", *asking(upstream), status=2)[1]
    (found,) = row["results"]
    assert (found["value"], found["speaker"], found["time"]) == (MOBILE, "客户", "10:02:11")


def test_the_upstreams_spans_in_a_list_of_turns_get_speakers(xiyi, tmp_path):
    turns = [{"speaker": "客户", "time": "10:02", "text": f"打{MOBILE}"}]
    (source := tmp_path / "in.jsonl").write_text(json.dumps({"turns": turns}))
    line = ("extract", "--input", source, "--schema", '{"手机号":null}', "--ask-below", "1")
    with Upstream(opinion({"手机号": [MOBILE]})) as upstream:
        (row,) = xiyi.rows(*line, "--upstream", upstream.url)
    assert row["answered_by"] == "upstream"
    assert [(one["speaker"], one["time"]) for one in row["results"]] == [("客户", "10:02")]


def test_examples_are_masked_too_and_a_failure_sends_nothing(xiyi, tmp_path):
    examples, saved = tmp_path / "examples.jsonl", tmp_path / "saved.jsonl"
    rows = [{"text": f"{what}请打{MOBILE}", "label": what} for what in ("物流", "发票")]
    examples.write_text("\n".join(map(json.dumps, rows)))
    text = f"物流发票都请打{MOBILE}"
    line = ("classify", text, "--labels", "物流,发票", "--examples", examples)
    with Upstream(opinion({"label": "发票"})) as upstream:
        (row,) = xiyi.rows(*line, *asking(upstream), "--save-examples", saved)
        assert (row["answered_by"], row["results"][0]["type"]) == ("upstream", "发票")
        assert parse_lines(saved.read_bytes())[0]["text"] == text
        (call,) = upstream.calls
        assert len(call.body["messages"]) == 6
        assert MOBILE not in json.dumps(call.body)

        # A classification finds no spans, so only the masking meets this limit.
        (config := tmp_path / "config.json").write_text('{"limits":{"max_spans":1}}')
        (row,) = xiyi.rows(*line, *asking(upstream), "--config", config)
        assert "masking failed" in row["unconfirmed"]
        assert len(upstream.calls) == 1


def test_the_default_model_finds_names_and_addresses(default_model):
    text = f"麻烦让欧阳峰把发票寄到成都市科华北路62号3栋501，电话{MOBILE}"
    (row,) = default_model.rows("mask", text)
    assert row["masked"] == "麻烦让[姓名]把发票寄到[地址]，电话[手机号]"
