"""`xiyi suggest`, with a tiny model. Its texts are grouped by their words."""

import csv
import json

import pytest
from upstream import Upstream, opinion

TASK = ("--labels", "物流,售后,其他")
ABOUT = {
    "物流": ["快递没到", "快递太慢", "快递丢了"],
    "发票": ["发票怎么开", "发票开错了", "要电子发票"],
    "密码": ["密码忘记", "修改密码", "密码不对"],
}
TEXTS = [text + end for texts in ABOUT.values() for text in texts for end in ("", "啊", "呢")]


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def tickets(tmp_path):
    path = tmp_path / "tickets.csv"
    write(path, [{"id": n, "描述": text} for n, text in enumerate([*TEXTS, TEXTS[0], " "])])
    return "--input", path, "--column", "描述"


def test_the_sheet_is_varied_and_once_filled_in_is_a_file_of_examples(xiyi, tickets, tmp_path):
    sheet = tmp_path / "sheet.csv"
    xiyi.run("suggest", *TASK, *tickets, "--count", "6", "--output", sheet)
    rows = read(sheet)
    assert len({row["描述"] for row in rows}) == 6
    assert all(TEXTS[int(row["id"])] == row["描述"] and row["label"] == "" for row in rows)
    assert all(row["guess"] in ("物流", "售后", "其他") for row in rows)
    assert all(any(word in row["描述"] for row in rows) for word in ("快递", "发票", "密码"))

    rows[0]["label"] = "售后"
    write(sheet, rows)
    [answer] = xiyi.rows("classify", *TASK, "--examples", sheet, *tickets[2:], rows[0]["描述"])
    assert (answer["results"][0]["type"], answer["answered_by"]) == ("售后", "example")

    again = xiyi.rows("suggest", *TASK, *tickets, "--examples", sheet, "--count", "99")
    assert sorted(row["描述"] for row in again) == sorted(set(TEXTS) - {rows[0]["描述"]})


def test_no_file_is_replaced(xiyi, tickets, tmp_path):
    sheet = tmp_path / "sheet.csv"
    xiyi.run("suggest", *TASK, *tickets, "--count", "3", "--output", sheet)
    before = sheet.read_bytes()
    _, message = xiyi.run("suggest", *TASK, *tickets, "--output", sheet, status=2)
    assert "give it as --examples" in message
    xiyi.run("suggest", *TASK, *tickets, "--groups", sheet, status=2)
    assert sheet.read_bytes() == before


@pytest.mark.parametrize("own", ["来电", "物流"])
def test_a_persons_label_holds_whatever_the_inputs_own_classes_and_first_signs(xiyi, tmp_path, own):
    texts = ["@客服 快递没到", "=发票", "-密码", "好的"]
    source, sheet = tmp_path / "source.csv", tmp_path / "sheet.csv"
    write(source, [{"text": text, "类别": own} for text in texts])
    xiyi.run("suggest", *TASK, "--input", source, "--output", sheet)
    write(sheet, [{**row, "label": "售后"} for row in read(sheet)])
    rows = xiyi.rows(
        "classify", *TASK, "--input", source, "--examples", sheet, "--examples", source
    )
    assert [(r["results"][0]["type"], r["answered_by"]) for r in rows] == [("售后", "example")] * 4


def test_a_bad_or_overlong_row_of_the_input_harms_no_other(xiyi, tmp_path):
    source, config = tmp_path / "source.jsonl", tmp_path / "config.json"
    texts = [None, "长" * 400, *TEXTS[:6]]
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    config.write_text('{"limits":{"max_text_bytes":1000}}')
    arguments = (*TASK, "--input", source, "--examples", source, "--config", config)
    assert len(xiyi.rows("suggest", *arguments, status=1)) == 6
    rows = xiyi.rows("classify", *arguments, status=1)
    assert ["results" in row for row in rows] == [False] * 2 + [True] * 6


def test_rows_of_the_catch_all_are_grouped_with_their_words(xiyi, tickets, tmp_path):
    examples = tmp_path / "examples.csv"
    write(
        examples,
        [
            {"text": start + text, "label": "物流" if topic == "物流" else "其他"}
            for topic, texts in ABOUT.items()
            for text in texts
            for start in ("你好", "请问", "那个", "喂")
        ],
    )
    groups = tmp_path / "groups.json"
    arguments = ("--labels", "物流,其他,售后", "--examples", examples, "--groups", groups)
    _, message = xiyi.run("suggest", *arguments, *tickets)
    report = json.loads(groups.read_text())
    assert report["rows"] == len(TEXTS)
    for word in ("发票", "密码"):
        # The tiny model's states are noise, so some groups are mixed.
        group = next(g for g in report["groups"] if all(word in TEXTS[n - 2] for n in g["lines"]))
        assert word in group["words"]
        assert len(group["lines"]) == group["rows"] >= 3
        assert group["texts"][0] in message


def test_an_upstream_labels_the_chosen_rows(xiyi, tickets, tmp_path):
    sheet = tmp_path / "sheet.csv"
    with Upstream(opinion({"label": "售后"})) as upstream:
        asking = ("--upstream", upstream.url, "--count", "4", "--output", sheet)
        xiyi.run("suggest", *TASK, *tickets, *asking)
    assert [(row["label"], row["model_labelled"]) for row in read(sheet)] == [("售后", "true")] * 4
    _, message = xiyi.run("classify", *TASK, "--examples", sheet, *tickets[2:], "你好")
    assert "4 labelled (4 by a model)" in message


def test_an_extractions_sheet_is_in_evals_format(xiyi, tickets, tmp_path):
    sheet = tmp_path / "sheet.csv"
    task = ("--task", "提取商品")
    xiyi.run("suggest", *task, *tickets, "--count", "5", "--output", sheet)
    [report] = xiyi.rows("eval", sheet, *task, *tickets[2:])
    assert report["rows"] == 5


def test_wrong_calls_are_refused(xiyi, tickets, tmp_path):
    (tmp_path / "empty.txt").write_text("\n")
    for arguments, cause in [
        ((*tickets, "--count", "0"), "--count"),
        ((*tickets, "--output", tickets[1]), "the input file"),
        (("--input", tmp_path / "empty.txt"), "no row"),
    ]:
        assert cause in xiyi.run("suggest", *TASK, *arguments, status=2)[1]
