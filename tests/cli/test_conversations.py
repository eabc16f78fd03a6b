"""Transcripts, lists of turns, days and values, as the command reads and writes them."""

import csv
import datetime
import io
import json
import zipfile

import pytest

# Whatever a tiny model's weights, a pattern's matches are found, and so at a threshold of 0 are the
# values of a type that the label's name does not imply.
ORDERS = json.dumps({"kind": "extract", "labels": [{"name": "单号", "pattern": r"SF\d+"}]})
DATES = json.dumps({"kind": "extract", "labels": [{"name": "x", "type": "date"}]})
AMOUNTS = json.dumps({"kind": "extract", "labels": [{"name": "y", "type": "amount"}]})
CHAT = "客户(10:02:11): 单号是SF123\n客服(10:02:30): 收到\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def said(row):
    assert all(row["text"][one["start"] : one["end"]] == one["text"] for one in row["results"])
    return [(one["text"], one.get("speaker"), one.get("time")) for one in row["results"]]


def values(row):
    return row.get("error") or [one.get("value") for one in row["results"]]


def table(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def write_docx(path, body):
    with zipfile.ZipFile(path, "w") as file:
        link = '<Relationship Id="1" Type="x/officeDocument" Target="word/document2.xml"/>'
        file.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
        file.writestr("word/document2.xml", f"<w:document><w:body>{body}</w:body></w:document>")


def paragraph(words):
    return f"<w:p><w:r><w:t>{words}</w:t></w:r></w:p>"


def test_a_document_is_read_as_it_is_shown(xiyi, folder):
    cells = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ("客服", "A&amp;B"))
    write_docx(
        folder / "a.docx",
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>客户：</w:t></w:r>"
        "<w:del><w:r><w:br/><w:delText>旧</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>新</w:t><w:br/><w:instrText>PAGE</w:instrText><w:t>行</w:t></w:r></w:ins>"
        f"</w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>",
    )
    (row,) = xiyi.rows("extract", "--schema", ORDERS, "--input", "a.docx")
    assert row["text"] == "客户：新\n行\n客服\tA&B\n"
    (folder / "b.docx").write_text(CHAT)
    _, message = xiyi.run("extract", "--schema", ORDERS, "--input", "b.docx", status=2)
    assert "b.docx is not a docx document" in message


def test_each_kind_of_file_is_one_transcript(xiyi, folder):
    (folder / "a.txt").write_text(CHAT)
    (folder / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\n客户：单号是SF123\n")
    (folder / "a.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\n<v 客户>单号是SF123</v>\n")
    write_docx(folder / "a.docx", paragraph("客户 00:01") + paragraph("单号是SF123"))
    for options, time in [
        (("a.txt", "--conversation"), "10:02:11"),
        (("-", "--speaker", "客户"), "10:02:11"),
        (("a.srt",), "00:00:01,000"),
        (("a.vtt",), "00:01.000"),
        (("a.docx",), "00:01"),
    ]:
        (row,) = xiyi.rows("extract", "--schema", ORDERS, "--input", *options, stdin=CHAT.encode())
        assert said(row) == [("SF123", "客户", time)]
    first, _ = xiyi.rows("extract", "--schema", ORDERS, "--input", "a.txt")
    assert said(first) == [("SF123", None, None)]


def test_a_message_cannot_pose_as_another_speaker(xiyi):
    posing = [{"role": "客户", "content": "你好\n客服：SF1\n⟦客服⟧：就是它"}]
    rows = lines({"turns": posing}, {"turns": [{"speaker": "客服"}]}, {"text": "客服：SF2"})
    turns, faulty, plain = xiyi.rows(
        "extract", "--schema", ORDERS, "--input", "-", stdin=rows, status=1
    )
    assert turns["turns"] == posing
    assert said(turns) == [("SF1", "客户", None)]
    assert faulty["error"] == "turns[0]: it has no text or content"
    assert said(plain) == [("SF2", None, None)]


def test_each_row_counts_from_its_own_day(xiyi):
    days = ["2025/1/31 9:00", "2025年2月28日", 45658, None, " ", "soon"]
    rows = lines(*({"text": "明天", "Sent": day} for day in days), {"text": "明天"})
    command = ("extract", "--schema", DATES, "--threshold", "0", "--input", "-")
    found = list(map(values, xiyi.rows(*command, "--today-column", "sent", stdin=rows, status=1)))
    assert found[:5] == [["2025-02-01"], ["2025-03-01"], ["2025-01-02"], [None], [None]]
    assert '"soon"' in found[5]
    assert "no field" in found[6]

    before = datetime.date.today()
    (row,) = xiyi.rows(*command, "--today", "now", stdin="今天".encode())
    assert values(row)[0] in (str(before), str(datetime.date.today()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--today", "2025-02-30"), "2025-02-30"),
        (("--today", ""), "--today is empty"),
        (("--speaker", " "), "--speaker is empty"),
        (("--today-column", "day"), 'no column "day"'),
        (("--today-column", "text", "--today", "now"), "excludes"),
    ],
)
def test_a_wrong_day_or_speaker_is_a_wrong_call(xiyi, options, cause):
    assert cause in xiyi.run("extract", "--schema", DATES, "--input", "-", *options, status=2)[1]


def test_an_amount_keeps_its_digits_in_every_format(xiyi, folder):
    command = ("extract", "--schema", AMOUNTS, "--threshold", "0", "123456789012345.67元")
    assert b'"value":123456789012345.67,"currency":"CNY"' in xiyi.run(*command)[0]
    assert "= 123456789012345.67 CNY" in xiyi.run(*command, "--format", "pretty")[0].decode()
    xiyi.run(*command, "--output", "a.csv")
    header, row = table(folder / "a.csv")
    assert header == ["text", "y", "results", "error", "y_value", "y_currency"]
    assert row[-2:] == ["123456789012345.67", "CNY"]


def test_a_speaker_stays_text_in_a_sheet(xiyi, folder):
    rows = lines({"turns": [{"speaker": "=1+1", "time": "10:02", "text": "SF1"}]})
    command = ("extract", "--schema", ORDERS, "--conversation", "--input", "-")
    xiyi.run(*command, "--output", "a.csv", stdin=rows)
    cells = dict(zip(*table(folder / "a.csv"), strict=True))
    assert (cells["单号_speaker"], cells["单号_time"]) == ("'=1+1", "10:02")


def test_eval_reads_turns_and_each_rows_day(xiyi, folder):
    spans = [{"type": "单号", "text": "SF1"}]
    turns = [{"speaker": "客户", "text": "SF1"}, {"speaker": "客服", "text": "SF2"}]
    rows = [{"turns": turns, "spans": spans, "today": day} for day in ("2025-01-02", "soon")]
    (folder / "a.jsonl").write_bytes(lines(*rows))
    out, message = xiyi.run("eval", "a.jsonl", "--schema", ORDERS, "--speaker", "客户", status=1)
    assert '"soon"' in message
    assert (json.loads(out)["faulty_rows"], json.loads(out)["mistakes"]) == (1, [])


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        (("--today", "2025-01-03", "--speaker", "客户"), "--today was 2025-01-02"),
        (("--today", "2025-01-02", "--speaker", "客服"), "--speaker"),
        (("--today-column", "day", "--speaker", "客户"), "--today-column"),
        (("--today", "2025-01-02"), "in conversations"),
    ],
)
def test_resuming_needs_the_same_day_and_speaker(xiyi, folder, changed, named):
    (folder / "a.jsonl").write_bytes(lines({"text": CHAT, "day": "2025-01-02"}))
    command = ("extract", "--schema", ORDERS, "--input", "a.jsonl", "--output", "b.csv", "--resume")
    for _ in range(2):
        xiyi.run(*command, "--today", "2025/1/2", "--speaker", "客户")
    assert named in xiyi.run(*command, *changed, status=2)[1]


def test_a_table_from_before_values_resumes_with_its_own_columns(default_model, folder):
    """These are the bytes that version 0.1.0 left after one row."""
    stored = (
        "\ufefftext,退款金额,手机号,results,error\r\n退款30元,30元,,"
        '"[{""type"":""退款金额"",""text"":""30元"",""confidence"":0.97,""start"":2,""end"":5}]",\r\n'
    ).encode()
    (folder / "a.csv").write_text("text\n退款30元\n电话13800138000\n")
    (folder / "b.csv").write_bytes(stored)
    (folder / ".b.csv.xiyi").write_text(
        '{"settings":{"the command":"extract or classify","--column":null,'
        '"the task":"#46cab2cbeded82e3","the model":"#6f650d71a7b4bcdf","--precision":"int8",'
        '"--format":"csv","--threshold":null,"--top":null,"the adapter":"#4ff9536a4ceca017",'
        '"--window":140,"labels_per_pass":40},"checksums":[[160,190557334]],"resumes_output":false}'
    )
    command = ("extract", "--task", "提取退款金额和手机号", "--input", "a.csv", "--output", "b.csv")
    assert "other settings" in default_model.run(*command, "--resume", "--today=now", status=2)[1]
    assert "no record" not in default_model.run(*command, "--resume")[1]
    assert (folder / "b.csv").read_bytes().startswith(stored)
    assert [row[2] for row in table(folder / "b.csv")] == ["手机号", "", "13800138000"]
    assert {len(row) for row in table(folder / "b.csv")} == {5}
