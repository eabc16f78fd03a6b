"""What the command says of a description."""

from conftest import Command

SEVERAL = "判断是否逾期，再提取金额"


def test_the_reading_is_one_line_on_standard_error(xiyi):
    _, told = xiyi.run("extract", "好", "--task", "提取：\n1. 人名\n2. 地名")
    assert told == "xiyi: read as: extract 人名, 地名\n"
    assert xiyi.run("extract", "好", "--schema", '["人名"]')[1] == ""


def test_several_questions_are_explained_as_a_file_of_named_tasks(xiyi):
    (file,) = xiyi.rows("explain", "--task", SEVERAL)
    kinds = {name: task["schema"]["kind"] for name, task in file["tasks"].items()}
    assert kinds == {"是否逾期": "classify", "金额": "extract"}
    assert "takes one question" in xiyi.run("bench", "--task", SEVERAL, status=2)[1]


def test_only_free_wording_needs_the_model(tmp_path):
    offline = Command(XIYI_CACHE_DIR=tmp_path, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE="1")
    assert offline.rows("explain", "--task", "提取人名和地名")
    _, told = offline.run("explain", "--task", "人名和地名帮忙找一下", status=1)
    assert "free wording, which needs the default model" in told
