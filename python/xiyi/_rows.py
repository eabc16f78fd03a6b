"""What the analysis of a table's rows needs, whether it is in memory or on a cluster."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .errors import Error, InvalidArgumentError
from .results import Analysis
from .retrieval import check_query


def with_one_day(options: Mapping[str, Any], today_column: object) -> dict[str, Any]:
    """All rows get the same "now", however long they take and whatever their nodes' clocks."""
    if today_column is not None and "today" in options:
        raise InvalidArgumentError("give today or today_column, not both")
    now = {"today": datetime.date.today()} if options.get("today") == "now" else {}
    return {**options, **now}


def check_one_query(query: object, query_column: object, options: Mapping[str, Any]) -> None:
    if (query is None) == (query_column is None):
        raise InvalidArgumentError("give either a query, or query_column")
    if query is not None:
        check_query(query)
    if options.get("top") is not None:
        raise InvalidArgumentError("every row gets its score, so there is no top")


def provenance_keys(options: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """Those of an Analysis that a call's options and its analyzer's settings may fill."""
    confirms = "ask_below" in options or "upstream" in settings
    shown = {
        "answered_by": confirms or "examples" in options,
        "unconfirmed": confirms,
        "nearest": options.get("nearest"),
    }
    return [key for key, wanted in shown.items() if wanted]


def by_day(
    analyze: Callable[..., Iterable[Analysis | Error]], texts: list[Any], days: list[Any]
) -> list[Analysis | Error]:
    """The rows of one day share a call. A cell that holds no day is only its own rows' error."""
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(days):
        written = "" if cell is None else str(cell).strip()
        stamp = re.match(r"(\d{4}-\d\d-\d\d)[T ]\d", written)
        places.setdefault(stamp[1] if stamp else written, []).append(place)
    outcomes: dict[int, Analysis | Error] = {}
    for day, group in places.items():
        own = [texts[place] for place in group]
        try:
            answers = list(analyze(own, today=day) if day else analyze(own))
        except InvalidArgumentError as error:
            if not day:
                raise
            list(analyze([]))  # Raises if the call is wrong whatever its day.
            answers = [error] * len(group)
        outcomes.update(zip(group, answers, strict=True))
    return [outcomes[place] for place in range(len(texts))]
