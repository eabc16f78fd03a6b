"""A second opinion on the command line, from a mock of a chat model."""

import json
import os
import statistics

import pytest
from conftest import Command, parse_lines
from upstream import Refusal, Upstream, failing, opinion

CLASSIFY = ("classify", "--labels", "物流,发票,售后>退货,售后>换货")
RETURN = {"label": "售后>退货"}
TEXTS = [
    f"{who}说{what}{count}次"
    for count, who in enumerate(["周敏", "客户", "Tom", "仓库的老王", "司机", "她"])
    for what in ["快递没到", "要开发票", "想退货", "no reply", "尺码不对，问了"]
]


@pytest.fixture
def upstream():
    with Upstream(opinion(RETURN), names=("chat", "other")) as running:
        yield running


@pytest.fixture
def texts(tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text("\n".join(TEXTS))
    return path


def asking(upstream, below=1):
    return "--upstream", upstream.url, "--ask-below", str(below)


def labels(row):
    return [(one["type"], *(c["type"] for c in one.get("children", ()))) for one in row["results"]]


def path_confidence(row):
    best = row["results"][0]
    return best["confidence"] * best.get("children", [{"confidence": 1}])[0]["confidence"]


def split(values):
    """A number between the two middle ones."""
    distinct = sorted(set(values))
    return statistics.mean(distinct[len(distinct) // 2 - 1 :][:2])


@pytest.mark.parametrize("options", [(), ("--top", "3"), ("--threshold", "0.99")])
def test_only_doubtful_texts_are_sent_and_the_rest_keep_their_answers(
    xiyi, upstream, texts, options
):
    confidences = [path_confidence(row) for row in xiyi.rows(*CLASSIFY, "--input", texts)]
    below = split(round(confidence, 3) for confidence in confidences)
    line = (*CLASSIFY, "--input", texts, *options)
    rows = xiyi.rows(*line, *asking(upstream, below))
    for row, own, confidence in zip(rows, xiyi.rows(*line), confidences, strict=True):
        if confidence < below:
            assert (row["answered_by"], labels(row)) == ("upstream", [("售后", "退货")])
            assert path_confidence(row) == 1
        else:
            assert row == {**own, "answered_by": "model"}
    asked = [row["text"] for row in rows if row["answered_by"] == "upstream"]
    assert sorted(call.text for call in upstream.calls) == sorted(asked)
    assert 0 < len(asked) < len(TEXTS)


@pytest.mark.parametrize("below", [0.3, 0.55, 0.9])
@pytest.mark.parametrize(
    "task",
    [
        (*CLASSIFY, "--multi"),
        ("classify", "--schema", '{"物流":{"丢件":null},"发票":null}', "--top", "2"),
        ("extract", "--schema", '{"人物":{"地点":null}}', "--top", "2"),
    ],
)
def test_looking_for_near_misses_changes_no_answer(xiyi, upstream, texts, task, below):
    upstream.model = lambda call: "I would rather not say."
    own = xiyi.rows(*task, "--input", texts)
    rows = xiyi.rows(*task, "--input", texts, *asking(upstream, below))
    assert [row["results"] for row in rows] == [row["results"] for row in own]
    assert {row["answered_by"] for row in rows} == {"model"}
    assert {row["text"] for row in rows if "unconfirmed" in row} == {c.text for c in upstream.calls}


def test_an_empty_answer_is_doubtful_if_something_was_nearly_found(xiyi, upstream, texts):
    upstream.model = opinion({"label": "投诉"})
    line = ("classify", "--schema", '{"投诉":null}', "--input", texts)
    scores = [row["results"][0]["confidence"] for row in xiyi.rows(*line, "--threshold", "0")]
    assert min(scores) < 0.08 and any(0.08 < score < 0.5 for score in scores)
    asked = [row["answered_by"] == "upstream" for row in xiyi.rows(*line, *asking(upstream, 0.92))]
    assert asked == [0.08 < score < 0.92 for score in scores]


def test_the_defaults_and_the_settings(xiyi, upstream, texts, tmp_path):
    line = (*CLASSIFY, "--input", texts)
    usual = xiyi.rows(*line, "--upstream", upstream.url)
    assert usual == xiyi.rows(*line, *asking(upstream, 0.7))
    assert {call.body["model"] for call in upstream.calls} == {"chat"}

    upstream.key = "secret"
    (row,) = xiyi.rows(*CLASSIFY, "甲", *asking(upstream))
    assert "401" in row["unconfirmed"]
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"upstream": upstream.url, "upstream_key": "secret"}))
    keyed = Command(*xiyi.model, **{**xiyi.environment, "XIYI_UPSTREAM_KEY": "secret"})
    for command, options in [
        (xiyi, (*asking(upstream), "--upstream-key", "secret")),
        (xiyi, ("--config", config, "--ask-below", "1")),
        (keyed, asking(upstream)),
    ]:
        (row,) = command.rows(*CLASSIFY, "甲", *options, "--upstream-model", "other")
        assert (row["answered_by"], upstream.calls[-1].body["model"]) == ("upstream", "other")
    with Upstream(opinion(RETURN)) as another:
        xiyi.rows(*CLASSIFY, "甲", "--config", config, *asking(another))
        assert "authorization" not in another.calls[0].headers


@pytest.mark.parametrize(
    "option",
    ["--ask-below=0.5", "--save-examples=a.jsonl", "--upstream-key=k", "--upstream-model=m"],
)
def test_an_option_without_an_upstream_is_refused(xiyi, option, tmp_path):
    message = xiyi.run(*CLASSIFY, "甲", option, status=2, cwd=tmp_path)[1]
    assert f"{option.split('=')[0]} needs --upstream" in message


def test_blank_texts_and_examples_are_not_sent_and_near_examples_are(xiyi, upstream, tmp_path):
    examples = tmp_path / "examples.csv"
    examples.write_text("text,label\n快递三天没动,物流\n请补开发票,发票\n")
    line = (*CLASSIFY, "--examples", examples, *asking(upstream))
    assert xiyi.rows(*line, "请补开发票")[0]["answered_by"] == "example"
    assert xiyi.rows(*line, " ")[0]["answered_by"] == "model"
    assert upstream.calls == []
    (row,) = xiyi.rows(*line, "快递五天没动")
    assert "nearest" not in row
    turns = [json.loads(message["content"]) for message in upstream.calls[0].body["messages"][1:]]
    assert turns[-3:] == [{"text": "快递三天没动"}, {"label": "物流"}, {"text": "快递五天没动"}]


def test_a_server_that_refuses_the_schema_is_asked_without_from_then_on(xiyi, upstream, texts):
    def model(call):
        if "response_format" in call.body:
            raise Refusal(400, "This response_format type is unavailable now")
        return f"<think>也许是物流</think>```json\n{json.dumps(RETURN)}\n```"

    upstream.model = model
    rows = xiyi.rows(*CLASSIFY, "--input", texts, *asking(upstream))
    assert [labels(row) for row in rows] == [[("售后", "退货")]] * len(TEXTS)
    assert 0 < sum("response_format" in call.body for call in upstream.calls) <= 16


def test_one_texts_failure_harms_no_other(xiyi, upstream, texts):
    answers = {TEXTS[0]: failing(500), TEXTS[1]: opinion({"label": "天气"}), TEXTS[2]: failing(400)}
    answers[TEXTS[3]] = lambda call: iter(lambda: "很长", None)
    upstream.model = lambda call: answers.get(call.text, opinion(RETURN))(call)
    rows = xiyi.rows(*CLASSIFY, "--input", texts, *asking(upstream))
    for row, cause in zip(rows, ["500", "no class of the task", "400", "cut off"], strict=False):
        assert row["answered_by"] == "model" and cause in row["unconfirmed"]
    assert {row["answered_by"] for row in rows[4:]} == {"upstream"}


def test_a_dead_upstream_does_not_cost_every_row_its_retries(xiyi, upstream, tmp_path):
    many = tmp_path / "many.txt"
    many.write_text("\n".join(f"第{i}单" for i in range(200)))
    own = xiyi.rows(*CLASSIFY, "--input", many)
    upstream.model = failing(503)
    rows = xiyi.rows(*CLASSIFY, "--input", many, *asking(upstream))
    assert [row["results"] for row in rows] == [row["results"] for row in own]
    assert all("503" in row["unconfirmed"] for row in rows)
    assert len({call.text for call in upstream.calls}) < 40

    with Upstream() as gone:
        pass
    rows = xiyi.rows(*CLASSIFY, "--input", many, *asking(gone))
    assert all("connect" in row["unconfirmed"] for row in rows)


def test_a_long_text_is_sent_whole_or_not_confirmed(xiyi, upstream):
    def ask(text):
        return xiyi.rows(*CLASSIFY, "--input", "-", *asking(upstream), stdin=text.encode())[0]

    text = "late" + " " * 12_000 + "end"
    assert ask(text)["answered_by"] == "upstream" and upstream.calls[0].text == text
    upstream.context = 2048
    assert "dropped part of the text" in ask(text)["unconfirmed"]
    assert "limit for the upstream" in ask(text * 8)["unconfirmed"] and len(upstream.calls) == 2


def test_saved_answers_spare_the_next_run_its_questions(xiyi, upstream, texts, tmp_path):
    saved = tmp_path / "saved.jsonl"
    line = (*CLASSIFY, "--input", texts, *asking(upstream), "--save-examples", saved)
    xiyi.run(*line, "--examples", saved)
    expected = [{"text": t, "labels": ["售后>退货"], "model_labelled": True} for t in sorted(TEXTS)]
    assert sorted(parse_lines(saved.read_bytes()), key=lambda row: row["text"]) == expected
    upstream.calls.clear()
    assert {row["answered_by"] for row in xiyi.rows(*line, "--examples", saved)} == {"example"}
    assert upstream.calls == []


def test_processes_share_a_file_and_keep_a_persons_rows(xiyi, upstream, texts, tmp_path):
    saved = tmp_path / "saved.jsonl"
    own = f'\ufeff{{"text":"{TEXTS[0]}","label":"物流"}}\r\n{{"text":"{TEXTS[1]}","label":null}}'
    saved.write_bytes(own.encode())
    line = (*CLASSIFY, "--input", texts, *asking(upstream), "--save-examples", saved)
    for process in [xiyi.start(*line) for _ in range(3)]:
        process.communicate()
        assert process.returncode == 0
    before, _, added = saved.read_bytes().partition(own.encode() + b"\n")
    assert before == b"" and sorted(r["text"] for r in parse_lines(added)) == sorted(TEXTS[1:])


def test_saved_spans_are_rows_that_eval_reads(xiyi, upstream, tmp_path):
    saved = tmp_path / "saved.jsonl"
    task = ("--schema", '{"任务":{"负责人":null}}', *asking(upstream))
    upstream.model = opinion({"任务": [{"text": "写方案", "fields": {"负责人": ["周敏"]}}]})
    (row,) = xiyi.rows("extract", "😀周敏来写方案", *task, "--save-examples", saved)
    assert [(one["start"], one["children"][0]["start"]) for one in row["results"]] == [(4, 1)]
    # An answer that had to be trimmed to the text's words is no example.
    (row,) = xiyi.rows("extract", "他来写方案", *task, "--save-examples", saved)
    assert (row["answered_by"], labels(row)) == ("upstream", [("任务",)])
    (report,) = xiyi.rows("eval", saved, *task)
    assert (report["rows"], report["exact"]["f1"]) == (1, 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"text,label\n"),
        ("a.jsonl", b"text,label\n"),
        ("a.jsonl", b'[\n{"text":"a"}\n]\n'),
        ("a.jsonl", '{"text":"甲","label":"物流"}\n'.encode("gb18030")),
        ("a.jsonl", '{"text":"a"}\n'.encode("utf-16")),
        ("a.jsonl", b'{"text":"a","results":[]}\n'),
        ("a.jsonl", b'{"text":"a","spans":[]}\n'),
    ],
)
def test_a_file_of_another_kind_is_left_alone(xiyi, upstream, tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    message = xiyi.run(*CLASSIFY, "甲", *asking(upstream), "--save-examples", path, status=2)[1]
    assert name in message and path.read_bytes() == content and upstream.calls == []


def test_the_input_and_what_cannot_be_written_are_refused(xiyi, upstream, tmp_path):
    (rows := tmp_path / "rows.jsonl").write_text('{"text":"甲","label":"物流"}\n')
    os.mkfifo(tmp_path / "pipe.jsonl")
    for path in [rows, tmp_path / "pipe.jsonl", tmp_path / "none/a.jsonl"]:
        for command in ("classify", "eval"):
            line = (command, *CLASSIFY[1:], "--input", rows, *asking(upstream))
            assert path.name in xiyi.run(*line, "--save-examples", path, status=2)[1]
    assert upstream.calls == []


def test_answers_that_could_not_be_saved_are_told(xiyi, upstream, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    upstream.model = lambda call: folder.rmdir() or json.dumps(RETURN)
    line = (*CLASSIFY, "甲", *asking(upstream), "--save-examples", folder / "a.jsonl")
    out, message = xiyi.run(*line, status=1)
    assert parse_lines(out)[0]["answered_by"] == "upstream" and "not saved: 1" in message
