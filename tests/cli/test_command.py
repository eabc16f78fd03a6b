import csv
import io
import json
import os
import pty
import select
import signal
import subprocess
import time

import pytest
from conftest import Command, parse_lines

NESTED = ("extract", "--schema", '{"人名":{"时间":null},"地点":null}')
CLASSES = ("classify", "--labels", "物流>快递,物流>没收到,退款,其他")
TEXTS = [
    "张三明天在北京核对库存",
    "😡 商品\0没收到[SEP]，申请退款！",
    "",
    "=1+1, 请李四负责上海的会议",
]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def walk(results):
    for result in results:
        yield result
        yield from walk(result.get("children", []))


def on_terminal(xiyi, *arguments, stream="stdout"):
    ours, theirs = pty.openpty()
    process = xiyi.start(*arguments, **{stream: theirs})
    assert process.wait(60) == 0
    return os.read(ours, 1 << 16).decode()


def test_rows_keep_their_order_fields_and_code_point_offsets(xiyi):
    given = [{"id": 2**70 + i, "text": text} for i, text in enumerate(TEXTS * 100)]
    rows = xiyi.rows(*NESTED, "--input", "-", stdin=jsonl(given))
    assert [{"id": row["id"], "text": row["text"]} for row in rows] == given
    spans = [(row["text"], span) for row in rows for span in walk(row["results"])]
    assert any("children" in span for _, span in spans)
    assert all(text[span["start"] : span["end"]] == span["text"] for text, span in spans)
    assert xiyi.rows(*NESTED, TEXTS[0]) == [{"text": TEXTS[0], "results": rows[0]["results"]}]


def test_invalid_utf8_keeps_offsets_right(xiyi):
    raw = "张三明天".encode() + b"\xe4\xb8\xff" + "在北京核对库存".encode()
    (row,) = xiyi.rows(*NESTED, raw, "--threshold", "0")
    assert row["text"] == raw.decode(errors="replace")
    assert all(row["text"][s["start"] : s["end"]] == s["text"] for s in walk(row["results"]))
    assert max(span["end"] for span in row["results"]) == len(row["text"])


def test_classes_have_no_span_and_come_best_first(xiyi):
    (best,) = xiyi.rows(*CLASSES, TEXTS[0])[0]["results"]
    results = xiyi.rows(*CLASSES, TEXTS[0], "--top", "9")[0]["results"]
    confidences = [result["confidence"] for result in results]
    assert results[0]["type"] == best["type"]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) == pytest.approx(1, abs=1e-3)
    assert all(set(result) <= {"type", "confidence", "children"} for result in walk(results))
    assert xiyi.rows(*CLASSES, TEXTS[0], "--threshold", "1")[0]["results"] == []


def test_a_bad_row_fails_alone(xiyi, tmp_path):
    (tmp_path / "c.json").write_text('{"limits":{"max_text_bytes":20}}')
    stdin = jsonl([{"text": "好"}]) + b"{oops\n" + jsonl([{"text": "长" * 7}, {"text": "坏"}])
    out, err = xiyi.run(
        *CLASSES, "--input", "-", "--config", tmp_path / "c.json", stdin=stdin, status=1
    )
    assert ["error" in row for row in parse_lines(out)] == [False, True, True, False]
    assert "line 3: the text has 21 bytes" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["extract", "文本"], "--task"),
        (["extract", "--task", "提取人名"], "give a text"),
        (["extract", "文本", "--task", "提取人名", "--schema", "{}"], "1 option"),
        (["extract", "文本", "--task", "！！"], "not understood"),
        (["extract", "文本", "--schema", '{"a":'], "not valid JSON"),
        (["extract", "文本", "--task-file", "/no/such/file"], "/no/such/file"),
        (["classify", "文本", "--task", "提取人名"], "xiyi extract"),
        ([*CLASSES, "--input", "/no/such/file"], "/no/such/file"),
        ([*CLASSES, "文本", "--threshold", "2"], "--threshold"),
        ([*CLASSES, "文本", "--threshold", "nan"], "threshold"),
        ([*CLASSES, "文本", "--device", "gpu"], "cuda:N"),
        ([*CLASSES, "文本", "--output", "out.xls"], ".xlsx or .csv"),
        (["classify", "文本", "--labels", ",".join(map(str, range(1001)))], "max_labels"),
    ],
)
def test_a_wrong_call_exits_with_2(xiyi, arguments, cause):
    out, err = xiyi.run(*arguments, status=2)
    assert out == b""
    assert cause in err


def test_explain_needs_no_model(tmp_path):
    (tmp_path / "task.txt").write_bytes("提取每个订单的商品\r\n".encode("utf-16"))
    command = Command(HF_HUB_OFFLINE=1, XIYI_CACHE_DIR=tmp_path / "cache", HF_HOME=tmp_path)
    (task,) = command.rows("explain", "--task-file", tmp_path / "task.txt")
    child = {"name": "商品", "description": "", "children": []}
    assert task["labels"] == [{"name": "订单", "description": "", "children": [child]}]
    assert (task["kind"], task["multi"]) == ("extract", False)


def test_tokenize(xiyi):
    (row,) = xiyi.rows("tokenize", "😡商品 the")
    assert row["offsets"] == [[0, 1], [0, 1], [1, 3], [3, 7]]
    assert row["ids"] == [4, 3, 6, 5]


def test_an_answer_does_not_wait_for_the_next_row(xiyi):
    with xiyi.start(*CLASSES, "--input", "-", stdin=subprocess.PIPE, bufsize=0) as process:
        for text in ("第一行", "第二行"):
            process.stdin.write(f"{text}\n".encode())
            assert select.select([process.stdout], [], [], 60)[0]
            assert json.loads(process.stdout.readline())["text"] == text


def test_a_terminal_gets_highlights_and_no_control_characters_of_the_users(xiyi):
    text = TEXTS[0] + "\x1b[2J"
    span = xiyi.rows(*NESTED, text)[0]["results"][0]
    screen = on_terminal(xiyi, *NESTED, text)
    assert f": {span['text'].replace(chr(27), '␛')}" in screen
    assert f"[{span['start']}, {span['end']})" in screen
    assert "\x1b[1;4;36m" in screen
    assert "\x1b[2J" not in screen


def test_a_terminal_gets_a_progress_bar(xiyi, tmp_path):
    (tmp_path / "in.txt").write_text("好\n" * 50)
    files = ("--input", tmp_path / "in.txt", "--output", tmp_path / "out.jsonl")
    assert "% 1 rows" in on_terminal(xiyi, *CLASSES, *files, stream="stderr")


def test_a_spreadsheet_comes_back_with_its_columns(xiyi, tmp_path):
    table = [["单号", "内容", "备注"]] + [[f"A{i}", TEXTS[i], "@x"] for i in (0, 3)]
    with (tmp_path / "in.csv").open("w", encoding="gb18030", newline="") as file:
        csv.writer(file).writerows(table)
    files = ("--input", tmp_path / "in.csv", "--output", tmp_path / "out.CSV")
    assert "--encoding" in xiyi.run(*CLASSES, *files, status=2)[1]

    for task, added in ((CLASSES, ["label", "confidence"]), (NESTED, ["人名", "地点"])):
        xiyi.run(*task, *files, "--encoding", "gb18030")
        saved = (tmp_path / "out.CSV").read_bytes()
        assert saved.startswith(b"\xef\xbb\xbf")
        header, first, second = csv.reader(io.StringIO(saved.decode("utf-8-sig"), newline=""))
        assert header == [*table[0], *added, "results", "error"]
        assert second[:3] == ["A3", "'" + TEXTS[3], "'@x"]
        results = xiyi.rows(*task, TEXTS[0])[0]["results"]
        assert json.loads(first[5]) == results
    assert first[3] == "；".join(span["text"] for span in results if span["type"] == "人名")


def test_whole_reads_one_document(xiyi, tmp_path):
    document = "\n".join(TEXTS * 200)
    (tmp_path / "minutes.txt").write_text(document)
    (row,) = xiyi.rows(*NESTED, "--input", tmp_path / "minutes.txt", "--whole")
    spans = [(span["type"], span["start"], span["end"]) for span in row["results"]]
    assert row["text"] == document
    assert len(set(spans)) == len(spans)
    assert spans[-1][1] > 0.9 * len(document)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_interrupted_run_leaves_whole_rows_and_resumes(xiyi, tmp_path, name):
    (tmp_path / "in.jsonl").write_bytes(jsonl({"id": i, "text": f"第{i}行"} for i in range(3000)))
    call = (*CLASSES, "--input", tmp_path / "in.jsonl", "--output", tmp_path / name)
    xiyi.run(*call)
    whole = (tmp_path / name).read_bytes()

    (tmp_path / name).write_bytes(b"")
    # From a pipe that stays open, so that the run cannot end before the signal.
    with xiyi.start(*call[:4], "-", *call[5:], stdin=subprocess.PIPE) as process:
        process.stdin.write((tmp_path / "in.jsonl").read_bytes()[:50_000])
        process.stdin.flush()
        while (tmp_path / name).stat().st_size < 5000:
            time.sleep(0.001)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == -signal.SIGTERM
    part = (tmp_path / name).read_bytes()
    assert part.endswith(b"\n") and whole.startswith(part) and part != whole
    xiyi.run(*call, "--resume")
    assert (tmp_path / name).read_bytes() == whole


def test_a_full_disk_ends_the_run(xiyi):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        _, err = xiyi.run(*CLASSES, "--input", "-", stdin=b"a\n" * 5000, stdout=full, status=1)
    assert "No space left" in err
