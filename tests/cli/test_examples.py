"""--examples on `classify`, `extract` and `eval`, with the tiny model."""

import csv
import io
import json
import os
import zipfile

import pytest
from conftest import parse_lines
from upstream import Upstream, failing, opinion

CLASSIFY = ("classify", "--labels", "物流,退款,咨询")
ROWS = [("商品没收到", "物流"), ("快递问题", "物流"), ("申请退款", "退款"), ("请退款", "退款")]
NEW = ["商品没收到", "快递没收到", "我申请退款", "公司地点"]


def write_table(path, rows, header=("text", "label"), encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_workbook(path, **sheets):
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def links(kind, targets):
        each = (
            f'<Relationship Id="r{i}" Type="{kinds}/{kind}" Target="{target}"/>'
            for i, target in enumerate(targets)
        )
        return f"<Relationships>{''.join(each)}</Relationships>"

    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", links("officeDocument", ["xl/workbook.xml"]))
        parts = [f"sheet{i}.xml" for i in range(len(sheets))]
        book.writestr("xl/_rels/workbook.xml.rels", links("worksheet", parts))
        names = "".join(f'<sheet name="{name}" r:id="r{i}"/>' for i, name in enumerate(sheets))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{kinds}"><sheets>{names}</sheets></workbook>',
        )
        for part, rows in zip(parts, sheets.values(), strict=True):
            cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(
                f"xl/{part}", f"<worksheet {main}><sheetData>{data}</sheetData></worksheet>"
            )
    return path


def read_table(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
def labelled(tmp_path):
    return write_table(tmp_path / "labelled.csv", ROWS)


@pytest.fixture
def new(tmp_path):
    return write_table(tmp_path / "new.csv", [[text] for text in NEW], ["text"])


def answers(rows):
    return [(row["results"], row["answered_by"]) for row in rows]


def test_an_example_gets_its_label_and_one_line_says_what_was_learnt(xiyi, labelled, new):
    out, err = xiyi.run(*CLASSIFY, "--input", new, "--examples", labelled, "--examples", new)
    rows = parse_lines(out)
    assert rows[0]["results"][0]["type"] == "物流"
    assert [row["answered_by"] for row in rows] == ["example", "model", "model", "model"]
    assert "examples: 4 labelled, 3 unlabelled; classes with none: 咨询\n" in err
    assert list(xiyi.rows(*CLASSIFY, "--input", new)[0]) == ["text", "results"]

    task = ("extract", "--task", "分类为：物流、退款、咨询")
    assert xiyi.rows(*task, "请退款", "--examples", labelled)[0]["results"][0]["type"] == "退款"


def test_with_no_task_the_classes_are_those_of_the_examples(xiyi, labelled, new, tmp_path):
    line = ("classify", "--input", new, "--top", "9", "--examples", labelled)
    assert xiyi.rows(*line) == xiyi.rows(*line, "--labels", "物流,退款")
    # Saved answers are lists, and yet do not make it a task of several classes.
    saved = tmp_path / "saved.jsonl"
    saved.write_text('{"text":"退","labels":["退款"],"model_labelled":true}\n')
    line = ("classify", "--examples", saved, *line[1:])
    assert xiyi.rows(*line) == xiyi.rows(*line, "--labels", "物流,退款")
    assert "give a task" in xiyi.run("classify", "x", "--examples", new, status=2)[1]


def test_each_file_is_read_with_the_settings_that_fit_it(xiyi, labelled, new, tmp_path):
    expected = answers(
        xiyi.rows(*CLASSIFY, "--input", new, "--examples", labelled, "--examples", new)
    )
    texts = [[text] for text in NEW]
    first = write_table(tmp_path / "a.csv", ROWS[:2], ("问题", "意图"), "gb18030")
    second = tmp_path / "b.jsonl"
    second.write_text("".join(json.dumps({"text": t, "label": c}) + "\n" for t, c in ROWS[2:]))
    own = write_table(tmp_path / "c.csv", texts, ["问题"], "gb18030")
    columns = ("--column", "问题", "--label-column", "意图")
    blank = write_table(tmp_path / "blank.csv", [], ("问题", "意图"))
    files = [word for path in (first, second, blank, own) for word in ("--examples", path)]
    rows = xiyi.rows(*CLASSIFY, "--input", own, *columns, "--encoding", "gb18030", *files)
    assert answers(rows) == expected

    book = write_workbook(
        tmp_path / "d.xlsx", 已标注=[("问题", "意图"), *ROWS], 新=[["问题"], *texts]
    )
    files = ("--examples", f"{book}#已标注", "--examples", book)
    assert (
        answers(xiyi.rows(*CLASSIFY, "--input", book, "--sheet", "新", *columns, *files))
        == expected
    )

    (row,) = xiyi.rows(*CLASSIFY, ROWS[0][0], *columns, "--encoding", "gbk", "--examples", first)
    assert row["answered_by"] == "example"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff工单样例\r\n\r\nText;Label\r\n" + "".join(f"{t};{c}\r\n" for t, c in ROWS),
        "编号\t文本\t分类\n" + "".join(f"7\t{t}\t {c} \n" for t, c in reversed(ROWS)) + "\t\t\n",
    ],
    ids=["titled", "tabs"],
)
def test_a_sheet_as_a_spreadsheet_saves_it(xiyi, labelled, new, tmp_path, content):
    (tmp_path / "saved.csv").write_bytes(content.encode())
    line = (*CLASSIFY, "--input", new, "--examples")
    assert xiyi.rows(*line, tmp_path / "saved.csv") == xiyi.rows(*line, labelled)


def test_a_faulty_example_is_named_and_a_missed_column_is_pointed_out(xiyi, new, tmp_path):
    path = write_table(tmp_path / "a.csv", [*ROWS, ("好的", "别的")])
    out, err = xiyi.run(*CLASSIFY, "--input", new, "--examples", path, status=1)
    assert len(parse_lines(out)) == len(NEW) and "a.csv:6: left out" in err
    write_table(path, ROWS, ("text", "意图"))
    assert "--label-column names one" in xiyi.run(*CLASSIFY, "x", "--examples", path)[1]


def test_the_terminal_and_the_sheet_show_who_answered_and_what_is_near(xiyi, labelled, new):
    line = (*CLASSIFY, "--input", new, "--examples", labelled, "--nearest", "2")
    near = xiyi.rows(*line)[0]["nearest"]
    assert (len(near), near[0]["text"], near[0]["labels"]) == (2, "商品没收到", ["物流"])
    shown = xiyi.run(*line, "--format", "pretty")[0].decode()
    assert "  answered by an example\n  near 1.00 物流: 商品没收到\n" in shown
    row = read_table(xiyi.run(*line, "--format", "csv")[0])[0]
    assert list(row) == [
        "text",
        "label",
        "confidence",
        "answered_by",
        "nearest",
        "results",
        "error",
    ]
    assert (row["answered_by"], row["nearest"].split("\n")[0]) == (
        "example",
        "1.00 物流: 商品没收到",
    )


def test_wrong_calls(xiyi, labelled, new, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link.csv").symlink_to(labelled)
    (tmp_path / "rows.dat").write_bytes(new.read_bytes())
    before, use = labelled.read_bytes(), ("--examples", labelled)
    odd = ("--input", tmp_path / "rows.dat", "--examples", tmp_path / "rows.dat")
    for line, cause in [
        ((*CLASSIFY, "--input", "-", "--examples", "-"), "save the rows to a file"),
        ((*CLASSIFY, "x", "--examples", tmp_path / "pipe"), "save the rows to a file"),
        ((*CLASSIFY, "x", "--examples", tmp_path / "gone.csv"), "gone.csv"),
        ((*CLASSIFY, "x", *use, "--label-column", "意图"), "has the column 意图"),
        ((*CLASSIFY, "x", *use, "--output", tmp_path / "link.csv"), "a file of examples"),
        ((*CLASSIFY, "x", *use, "--format", "rex"), "--format rex"),
        ((*CLASSIFY, *odd, "--input-format", "csv"), "extension of its format"),
        ((*CLASSIFY, "x", "--nearest", "1"), "--examples"),
        ((*CLASSIFY, "x", "--label-column", "意图"), "--examples"),
        ((*CLASSIFY, "x", "--column", "问题"), "--input"),
        (
            ("classify", "--labels", "甲,乙", "x", *use),
            'labelled.csv:2: the task has no label "物流"',
        ),
        (("extract", "--task", "提取人名", "x", *use), "finetune"),
        (("eval", labelled, "--to", "en", *use), "--examples is not for translation"),
        (("bench", "--nearest", "1"), "--nearest"),
        (("bench", "--upstream", "http://127.0.0.1:1"), "--upstream"),
        (("tokenize", "x", *use), "--examples"),
        (("finetune", "--data", labelled, "--output", tmp_path / "a", *use), "--examples"),
    ]:
        assert cause in xiyi.run(*line, status=2)[1], line
    assert labelled.read_bytes() == before


def test_resuming_notices_other_examples(xiyi, labelled, new, tmp_path):
    output = tmp_path / "out.jsonl"
    plain = (*CLASSIFY, "--input", new, "--output", output)
    line = (*plain, "--examples", labelled, "--nearest", "1")
    xiyi.run(*line)
    whole = output.read_bytes()
    output.write_bytes(whole[: whole.index(b"\n") + 1])
    write_table(labelled, reversed(ROWS))
    xiyi.run(*line, "--resume")
    assert output.read_bytes() == whole
    assert "--nearest was 1" in xiyi.run(*line[:-2], "--resume", status=2)[1]
    assert "the examples" in xiyi.run(*plain, "--resume", status=2)[1]
    write_table(labelled, ROWS[1:])
    assert "the examples" in xiyi.run(*line, "--resume", status=2)[1]


def test_a_record_that_says_nothing_of_examples_resumes_only_without_them(xiyi, labelled, new):
    output = new.with_name("out.jsonl")
    line = (*CLASSIFY, "--input", new, "--output", output, "--resume")
    xiyi.run(*line)
    path = output.with_name(".out.jsonl.xiyi")
    record = json.loads(path.read_text())
    for key in ("the examples", "--nearest", "--ask-below", "--upstream-model"):
        del record["settings"][key]
    path.write_text(json.dumps(record))
    assert "with examples" in xiyi.run(*line, "--examples", labelled, status=2)[1]
    xiyi.run(*line)
    path.unlink()
    assert "without examples" in xiyi.run(*line, "--examples", labelled, status=2)[1]


def test_saved_answers_are_examples_next_time_and_do_not_stop_a_resume(xiyi, labelled, new):
    saved, output = new.with_name("saved.jsonl"), new.with_name("out.csv")
    with Upstream(opinion({"label": "咨询"})) as upstream:
        line = (*CLASSIFY, "--input", new, "--examples", labelled, "--examples", saved)
        line += ("--upstream", upstream.url, "--ask-below", "1", "--save-examples", saved)
        xiyi.run(*line, "--output", output)
        rows = read_table(output.read_bytes())
        assert [row["answered_by"] for row in rows] == ["example", *["upstream"] * 3]
        assert "7 labelled (3 by a model)" in xiyi.run(*line, "--output", output, "--resume")[1]
        assert {row["answered_by"] for row in xiyi.rows(*line)} == {"example"}
        assert len(upstream.calls) == 3

        with saved.open("a") as file:
            file.write('{"text":"公司地点","label":"物流"}\n')
        assert "the examples" in xiyi.run(*line, "--output", output, "--resume", status=2)[1]
        fresh = new.with_name("fresh.jsonl")
        for others in (("--save-examples", new), ("--save-examples", fresh, "--output", fresh)):
            refusal = xiyi.run(
                *CLASSIFY, "--input", new, "--upstream", upstream.url, *others, status=2
            )
            assert "--save-examples" in refusal[1]


def test_a_first_run_that_has_saved_nothing_yet_has_the_columns_of_the_next(xiyi, new):
    saved = new.with_name("saved.jsonl")
    with Upstream(opinion({"label": "咨询"})) as upstream:
        line = (*CLASSIFY, "--input", new, "--examples", saved, "--save-examples", saved)
        line += ("--upstream", upstream.url, "--ask-below", "1", "--nearest", "1")
        xiyi.run(*line, "--output", new.with_name("out.csv"))
        xiyi.run(*line, "--output", new.with_name("out.csv"), "--resume")
        assert "--format rex" in xiyi.run(*line, "--format", "rex", status=2)[1]


def test_unconfirmed_rows_are_marked_and_counted(xiyi, new):
    with Upstream(failing(400)) as upstream:
        line = (*CLASSIFY, "--input", new, "--upstream", upstream.url, "--ask-below", "1")
        out, err = xiyi.run(*line, "--format", "csv")
        assert all(row["unconfirmed"] and row["label"] for row in read_table(out))
        assert "stayed unconfirmed, with xiyi's own answer: 4; " in err and " because " in err
        assert xiyi.run(*line, "--format", "pretty")[0].count(b"  unconfirmed: ") == 4


def test_eval_scores_no_row_by_its_own_label(xiyi, labelled, tmp_path):
    rows = list(zip(NEW, ["物流", "物流", "退款", "咨询"], strict=True))
    test = write_table(tmp_path / "test.csv", rows)
    out, err = xiyi.run("eval", test, "--examples", labelled)
    report = json.loads(out)
    assert (report["rows"], report["rows_in_examples"]) == (3, 1)
    assert "are not scored: 1" in err

    texts = write_table(tmp_path / "texts.csv", [[text] for text in NEW], ["text"])
    (report,) = xiyi.rows("eval", test, "--examples", test)
    assert report["answered_by"] == {"model": 4, "example": 0, "upstream": 0}
    assert [report] == xiyi.rows("eval", test, "--examples", texts)

    copy = write_table(tmp_path / "copy.csv", rows)
    assert "would score itself" in xiyi.run("eval", test, "--examples", copy, status=2)[1]


def test_eval_tells_the_upstreams_share_and_what_is_near_a_mistake(xiyi, labelled, tmp_path):
    test = write_table(tmp_path / "test.csv", [(NEW[1], "物流"), (NEW[2], "退款")])
    saved = tmp_path / "saved.jsonl"
    saved.write_text(json.dumps({"text": NEW[1], "labels": ["物流"], "model_labelled": True}))
    with Upstream(opinion({"label": "物流"})) as upstream:
        line = ("eval", test, "--examples", labelled, "--examples", saved, "--nearest", "1")
        line += ("--upstream", upstream.url, "--ask-below", "1")
        (report,) = xiyi.rows(*line)
        shown = xiyi.run(*line, "--format", "pretty")[0].decode()
    assert (report["rows"], report["accuracy"], report["upstream_share"]) == (2, 0.5, 0.5)
    assert len(report["mistakes"][0]["nearest"]) == 1
    assert "the upstream answered: 1 (50%); unconfirmed: 0" in shown and "\n  near    " in shown
