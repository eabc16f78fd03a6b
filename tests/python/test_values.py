"""Values in results and in a class's fields, and lists of turns."""

import asyncio
import datetime
import json
from dataclasses import dataclass, make_dataclass
from decimal import Decimal
from typing import Annotated

import pydantic
import pytest

import xiyi
from xiyi._form import Form

ORDERS = {"kind": "extract", "labels": [{"name": "单号", "pattern": r"SF\d+"}]}


def filled(hint, **value):
    result = xiyi.Result("x", 0.9, "words", 0, 5, **value)
    return Form(make_dataclass("One", [("x", hint)])).filled([xiyi.Analysis("words", (result,))]).x


@pytest.mark.parametrize(
    ("hint", "value", "expected"),
    [
        (datetime.date, "2025-01-02", datetime.date(2025, 1, 2)),
        (datetime.date, "2025-01-02T14:00", datetime.date(2025, 1, 2)),
        (datetime.date, "2025-01", None),
        (datetime.datetime, "2025-01-02T14:00", datetime.datetime(2025, 1, 2, 14)),
        (datetime.datetime, "14:00", None),
        (datetime.time, "2025-01-02T14:00", datetime.time(14)),
        (datetime.time, "2025", None),
        (Decimal, Decimal("0.10"), Decimal("0.10")),
        (float, Decimal("1.5"), 1.5),
        (int, Decimal("0"), 0),
        (int, Decimal("1.5"), None),
        (int, None, None),
        (str, "123", "words"),
        (Annotated[str, xiyi.Typed("mobile")], "123", "123"),
    ],
)
def test_a_field_gets_a_value_of_its_own_type_or_none(hint, value, expected):
    found = filled(hint | None, value=value)
    assert (found, type(found)) == (expected, type(expected))


def test_a_range_fills_no_field():
    with pytest.raises(xiyi.MissingFieldError, match="no single value"):
        filled(int, value=Decimal(3), value_end=Decimal(5))


def test_an_annotation_sets_the_type_where_the_name_implies_none_that_fits():
    @dataclass
    class Payment:
        amount: Decimal
        when: datetime.date | None

    class Ticket(pydantic.BaseModel):
        refund: Annotated[int, "退款金额"]
        boxes: int
        payments: list[Payment]
        order: Annotated[str, xiyi.Typed(pattern=r"SF\d+")]
        city: Annotated[str, xiyi.Typed(words=["北京"])] | None

    labels = Form(Ticket).tasks[0].to_dict()["labels"]
    assert [one["type"] for one in labels] == ["amount", "number", "amount", "pattern", "words"]
    assert labels[2]["children"][0]["type"] == "date"


def test_a_class_is_filled_from_a_text(analyzer):
    @dataclass
    class Refund:
        x: Decimal
        y: datetime.date

    text, today = "下周三退你1.2万元", datetime.date(2025, 10, 14)
    expected = Refund(Decimal(12000), datetime.date(2025, 10, 22))
    assert analyzer.extract(text, Refund, today=today, threshold=0) == expected
    with pytest.raises(xiyi.MissingFieldError, match="today="):
        analyzer.extract(text, Refund, threshold=0)


def test_an_int_takes_a_long_code(analyzer):
    @dataclass
    class Order:
        order_number: int

    assert Form(Order).tasks[0].to_dict()["labels"][0]["type"] == "code"
    assert analyzer.extract("202409180012", Order, threshold=0) == Order(202409180012)
    with pytest.raises(xiyi.MissingFieldError):
        analyzer.extract("2024E5", Order, threshold=0)


def test_to_dict_stays_plain_json():
    result = xiyi.Result("金额", 0.9, "", 0, 0, value=Decimal("0.5"), value_end=Decimal(3))
    assert json.dumps(result.to_dict()).endswith('"value": 0.5, "value_end": 3}')
    assert "value=Decimal('0.5')" in repr(result)


def test_turns_and_texts_share_a_batch(analyzer):
    turns = [{"speaker": "客户", "text": "好\n客服：SF1", "time": datetime.time(10, 2)}]
    chat, faulty, plain = analyzer.extract_iter([turns, [{}], "客服：SF2"], ORDERS)
    assert chat.text == xiyi.transcript(turns)
    assert [(one.text, one.speaker, one.time) for one in chat] == [("SF1", "客户", "10:02:00")]
    assert isinstance(faulty, xiyi.InvalidArgumentError)
    assert "turns[0]" in str(faulty)
    assert [(one.text, one.speaker) for one in plain] == [("SF2", None)]
    assert asyncio.run(analyzer.aextract(turns, ORDERS)) == chat
