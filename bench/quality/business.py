"""Cases with a task of their own, or with values for answers."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

from .command import Command, Json, f1, read_rows, schema

IDENTIFIERS = ("手机号", "身份证号", "银行卡号", "邮箱", "订单号")
OTHER_PERSONAL_DATA = ("姓名", "住址")
TO_DO, OWNER, DUE = "待办事项", "负责人", "截止日期"


def grouped(rows: list[Json], key: Callable[[Json], Hashable]) -> list[list[Json]]:
    groups: dict[Hashable, list[Json]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())


def answered(command: Command, path: Path) -> Iterator[tuple[Json, list[Json]]]:
    for rows in grouped(read_rows(path), lambda row: row["task"]):
        yield from zip(rows, command.results(rows, "--task", rows[0]["task"]), strict=True)


def share(name: str, marks: list[bool]) -> None:
    print(f"{name:42} {sum(marks) / max(1, len(marks)):.2f} of {len(marks)}", flush=True)


def overlaps(first: str, second: str) -> bool:
    return first in second or second in first


def judgements(command: Command, folder: Path) -> None:
    marks = [
        (row["label"] in ("是", "否"), results[0]["type"] == row["label"])
        for row, results in answered(command, folder / "business/judgements.jsonl")
    ]
    share("yes or no", [right for is_claim, right in marks if is_claim])
    share("grades", [right for is_claim, right in marks if not is_claim])


def absent(command: Command, folder: Path) -> None:
    pairs = list(answered(command, folder / "business/absent.jsonl"))
    share("absent fields left empty", [not results for row, results in pairs if not row["spans"]])
    found = [
        any(overlaps(result["text"], span) for result in results)
        for row, results in pairs
        for span in row["spans"]
    ]
    share("present fields found", found)


def identifiers(command: Command, folder: Path) -> None:
    rows = read_rows(folder / "business/identifiers.jsonl")
    answers = command.results(rows, *schema(IDENTIFIERS + OTHER_PERSONAL_DATA))
    for labels in (IDENTIFIERS, OTHER_PERSONAL_DATA):
        expected, found = (
            Counter(
                (n, span["type"], span["text"])
                for n, spans in enumerate(side)
                for span in spans
                if span["type"] in labels
            )
            for side in ([row["spans"] for row in rows], answers)
        )
        score = f1((expected & found).total(), found.total(), expected.total())
        print(f"{'、'.join(labels)}: exact F1 {score:.2f} of {expected.total()}")


def values(command: Command, folder: Path) -> None:
    marks = []
    for rows in grouped(read_rows(folder / "values/recognizers.jsonl"), lambda r: r.get("today")):
        today = rows[0].get("today")
        options = (*schema(["日期"]), "--today", today) if today else schema(["金额"])
        for row, results in zip(rows, command.results(rows, *options), strict=True):
            marks.append([result.get("value") for result in results] == [row["value"]])
    share("dates and amounts, with no other value", marks)


def chats(command: Command, folder: Path) -> None:
    marks = []
    for row in read_rows(folder / "business/chats.jsonl"):
        (results,) = command.results([row], *schema(list(row["fields"])), "--conversation")
        for name, value in row["fields"].items():
            found = [result["text"] for result in results if result["type"] == name]
            marks.append(bool(found) and all(overlaps(words, value) for words in found))
    share("chat fields with the final value alone", marks)


def meetings(command: Command, folder: Path) -> None:
    found = expected = 0
    complete = []
    for row in read_rows(folder / "business/meetings.jsonl"):
        task = schema({TO_DO: {OWNER: None, DUE: None}})
        (results,) = command.results([row], *task, "--conversation", "--today", row["today"])
        found, expected = found + len(results), expected + len(row["todos"])
        for to_do in row["todos"]:
            if result := next((r for r in results if to_do["keyword"] in r["text"]), None):
                results.remove(result)
                children = result.get("children", [])
                owners, dates = (
                    {child.get("value") for child in children if child["type"] == label} or {None}
                    for label in (OWNER, DUE)
                )
                complete.append((owners, dates) == ({to_do["owner"]}, {to_do["due"]}))
    print(f"to-dos: F1 {f1(len(complete), found, expected):.2f}, {found} found of {expected}")
    share("those found, with the right owner and date", complete)
