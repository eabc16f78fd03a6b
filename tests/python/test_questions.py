"""How a description was read, and descriptions that hold several questions."""

import pickle

import pytest

import xiyi

TEXT = "订单A123456还没发货，请尽快处理"
SEVERAL = "判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号"


def test_a_task_prints_as_one_line():
    assert str(xiyi.Task("提取每个人物的职位和年龄")) == "extract 人物 {职位, 年龄}"
    assert str(xiyi.Task.from_classes("甲,乙", multi=True)) == "classify as any of 甲, 乙"


def test_a_description_gives_its_questions_in_order():
    questions = xiyi.Task.questions(SEVERAL)
    assert list(questions) == ["紧急程度", "情绪", "订单号"]
    alone = ["判断紧急程度（高/中/低）", "判断情绪（正面/负面）", "提取订单号"]
    assert [one.to_dict() for one in questions.values()] == [xiyi.Task(d).to_dict() for d in alone]
    assert list(xiyi.Task.questions("提取订单号")) == ["订单号"]
    with pytest.raises(xiyi.InvalidArgumentError, match="one question"):
        xiyi.Task(SEVERAL)


def test_only_a_description_has_a_reading(analyzer):
    described = analyzer.extract(TEXT, "提取人名和地点")
    exact = analyzer.extract(TEXT, xiyi.Task("提取人名和地点"))
    assert (described.reading, exact.reading) == ("extract 人名, 地点", None)
    assert described == exact and not described.tasks


def test_each_question_is_answered_as_it_would_be_alone(analyzer):
    analysis = analyzer.extract(TEXT, SEVERAL, threshold=0)
    questions = xiyi.Task.questions(SEVERAL)
    alone = {name: analyzer.extract(TEXT, task, threshold=0) for name, task in questions.items()}
    assert list(analysis.tasks.items()) == list(alone.items()) and all(alone.values())
    assert [(one.type, one.children) for one in analysis] == [
        (name, one.results) for name, one in alone.items()
    ]
    assert analysis.reading == "; ".join(f"[{name}] {task}" for name, task in questions.items())
    assert analysis.to_dict() == {
        "text": TEXT,
        "tasks": {name: {"results": one.to_dict()["results"]} for name, one in alone.items()},
    }
    assert pickle.loads(pickle.dumps(analysis)).tasks == alone
    assert "紧急程度" in repr(analysis) and "紧急程度" in analysis._repr_html_()


def test_what_is_for_one_question_is_refused_for_several(analyzer):
    with pytest.raises(xiyi.InvalidArgumentError, match="several questions"):
        _ = analyzer.extract(TEXT, SEVERAL).label
    with pytest.raises(xiyi.InvalidArgumentError, match="one question"):
        analyzer.extract(TEXT, SEVERAL, examples=[("文", "高")])
