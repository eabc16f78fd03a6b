import asyncio
import enum
from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Literal, Optional

import pydantic
import pytest

import xiyi
from xiyi._form import form_of

TEXT = "周三在三楼开会，周五在线上复盘"
ALL = {"threshold": 0, "top": 4}


class Mood(enum.Enum):
    GOOD = "满意"
    BAD = "不满"


@dataclass
class Meeting:
    name: str
    time: Annotated[str | None, "时间"]
    places: list[xiyi.Result] = field(default_factory=list, metadata={"description": "地点"})


@dataclass
class Minutes:
    meetings: Annotated[list[Meeting], "会议"]
    mood: Mood
    topics: list[Literal["预算", "人事"]]


class MeetingModel(pydantic.BaseModel):
    name: str
    time: Optional[str] = pydantic.Field(description="时间", alias="when")  # noqa: UP045
    places: Annotated[list[xiyi.Result], "地点"] = []


class MinutesModel(pydantic.BaseModel):
    meetings: list[MeetingModel] = pydantic.Field(description="会议")
    mood: Mood
    topics: list[Literal["预算", "人事"]]


@pytest.mark.parametrize("cls", [Minutes, MinutesModel])
def test_a_class_is_filled_with_what_its_tasks_find(analyzer, cls):
    below = [{"name": "time", "description": "时间"}, {"name": "places", "description": "地点"}]
    labels = [{"name": "meetings", "description": "会议", "children": below}]
    spans = analyzer.extract(TEXT, {"kind": "extract", "labels": labels}, **ALL)
    filled = analyzer.extract(TEXT, cls, **ALL)

    assert type(filled) is cls and len(spans) > 1
    for meeting, span in zip(filled.meetings, spans, strict=True):
        times = [
            (one.confidence, -one.start, one.text) for one in span.children if one.type == "time"
        ]
        assert (meeting.name, meeting.time) == (span.text, max(times)[2])
        assert meeting.places == [one for one in span.children if one.type == "places"]
    assert filled.mood is Mood(analyzer.classify(TEXT, ["满意", "不满"]).label)
    topics = analyzer.classify(TEXT, ["预算", "人事"], multi=True, **ALL)
    assert filled.topics == [one.type for one in topics]
    assert asyncio.run(analyzer.aextract_batch([TEXT] * 2, cls, **ALL)) == [filled] * 2
    assert list(analyzer.extract_iter(iter([TEXT] * 2), cls, **ALL)) == [filled] * 2


def test_a_yes_or_no_asks_its_own_question(analyzer):
    fields = [
        ("a", Annotated[bool, "是否退款"]),
        ("b", Annotated[Literal["是", "否"], "是否生气"]),
    ]
    filled = analyzer.extract(TEXT, make_dataclass("Flags", fields))
    assert filled.a is (analyzer.extract(TEXT, "判断是否退款").label == "是")
    tasks = form_of(type(filled)).tasks
    assert [task.to_dict() for task in tasks] == [
        xiyi.Task("判断" + hint.__metadata__[0]).to_dict() for _, hint in fields
    ]


@pytest.mark.parametrize(
    ("question", "claim"),
    [
        ("是否投诉", "投诉"),
        ("客户是否要求转人工？", "要求转人工"),
        ("是否为垃圾邮件", "垃圾邮件"),
        ("根据对话，判断是否超过3.5万（含税，不含运费）。", "超过3.5万"),
        ("有没有辱骂", "有辱骂"),
        ("需不需要回电", "需要回电"),
        ("这是广告吗", "广告"),
        ("Is this email spam?", "spam"),
        ("Whether or not the order is late.", "the order is late"),
        ("Did the agent apologise?", "Did the agent apologise"),
        *((words, words) for words in ("is_spam", "客户要求退款", "是否", "true if it is late")),
    ],
)
def test_a_fields_claim_needs_no_model(monkeypatch, question, claim):
    monkeypatch.setattr(xiyi.Task, "__init__", lambda *_: pytest.fail("a description was read"))
    (task,) = form_of(make_dataclass("Flag", [("flag", Annotated[bool, question])])).tasks
    assert [label["description"] for label in task.to_dict()["labels"]] == [claim, ""]


def test_each_way_to_describe_a_field():
    @pydantic.dataclasses.dataclass
    class Ways:
        a: Annotated[str, pydantic.Field(description="甲")] | None
        b: str = pydantic.Field(description="乙")

    (task,) = form_of(Ways).tasks
    assert [label["description"] for label in task.to_dict()["labels"]] == ["甲", "乙"]


def test_what_is_not_found(analyzer):
    fields = [("a", str | None), ("b", list[str]), ("c", str, "无")]
    cls = make_dataclass("Lenient", fields)
    assert analyzer.extract("", cls) == cls(None, [], "无")
    strict = make_dataclass("Strict", [("a", str)])
    missing, found = analyzer.extract_iter(["", TEXT], strict, **ALL)
    assert isinstance(missing, xiyi.MissingFieldError) and "Strict.a" in str(missing)
    assert found.a in TEXT


def test_a_models_own_check_fails_its_text_alone(analyzer):
    class Digits(pydantic.BaseModel):
        number: str | None = pydantic.Field(pattern="^[0-9]+$")

    wrong, empty = analyzer.extract_iter([TEXT, ""], Digits, **ALL)
    assert isinstance(wrong, xiyi.InvalidArgumentError) and "pattern" in str(wrong)
    assert empty == Digits(number=None)


@dataclass
class Tree:
    name: str
    branches: "list[Tree]"


@pytest.mark.parametrize(
    ("cls", "cause"),
    [
        (int, "no dataclass"),
        (make_dataclass("Empty", []), "no fields"),
        (make_dataclass("Count", [("number", bytes)]), "Count.number"),
        (Tree, "Tree.branches"),
        (make_dataclass("A", [("b", make_dataclass("B", [("mood", Mood)]))]), "move it to A"),
        (make_dataclass("A", [("b", make_dataclass("B", [("c", Meeting)]))]), "first field"),
    ],
)
def test_a_class_that_cannot_be_filled(analyzer, cls, cause):
    with pytest.raises(xiyi.InvalidArgumentError, match=cause):
        analyzer.extract(TEXT, cls)


def test_on_real_weights(real):
    @dataclass
    class Complaint:
        order: Annotated[str | None, "订单号"]
        reason: Annotated[str | None, "退款原因"]
        team: Literal["物流", "发票"]

    filled = real.extract("订单号123456789，商品没收到，申请全额退款", Complaint)
    assert filled == Complaint("123456789", "商品没收到", "物流")
