"""A made-up export of tickets, with shared strings as Excel saves it."""

import random
import zipfile
from collections.abc import Iterator
from pathlib import Path

TASKS = {
    "类别": {"labels": "物流>延误,物流>丢件,售后>退货,售后>换货,发票,其他"},
    "情绪": {"labels": "正面,中性,负面"},
    "要点": {"schema": {"订单号": None, "金额": None, "待办": {"负责人": None, "日期": None}}},
}
CLAUSES = [
    ["快递三天还没揽收", "包裹显示签收但没收到", "衣服尺码不对想换一件", "发票抬头开错了"],
    ["已经催了两次", "客服一直没有回复", "麻烦尽快处理", "希望给个说法"],
    ["请周敏在周五前回电", "让李强明天核对库存", "王芳3月8日前安排补发", "谢谢"],
]
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PARTS = {"worksheet": "sheet.xml", "sharedStrings": "strings.xml", "styles": "styles.xml"}


def strings(rows: int, last_text: str) -> Iterator[str]:
    yield from ("工单号", "日期", "金额", "内容")
    chance = random.Random(1)
    for row in range(rows):
        yield str(202501010000000000 + row)
        clauses = "，".join(chance.choice(choices) for choices in CLAUSES)
        text = (
            f"订单{chance.randrange(10**11, 10**12)}，付了{chance.randrange(20, 900)}元，{clauses}"
        )
        yield last_text if last_text and row == rows - 1 else text


def links(targets: dict[str, str]) -> str:
    each = (
        f'<Relationship Id="{kind}" Type="{KINDS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(each)}</Relationships>"


def write_tickets(path: Path, rows: int, last_text: str = "") -> None:
    shared = '<c t="s"><v>{}</v></c>'.format
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("_rels/.rels", links({"officeDocument": "xl/workbook.xml"}))
        book.writestr("xl/_rels/workbook.xml.rels", links(PARTS))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {MAIN} xmlns:r="{KINDS}">'
            '<sheets><sheet name="工单" r:id="worksheet"/></sheets></workbook>',
        )
        book.writestr(
            "xl/styles.xml",
            f'<styleSheet {MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
            "</styleSheet>",
        )
        # In pieces, since a child's peak memory starts from its parent's.
        with book.open("xl/strings.xml", "w") as part:
            part.write(f"<sst {MAIN}>".encode())
            for text in strings(rows, last_text):
                part.write(f"<si><t>{text}</t></si>".encode())
            part.write(b"</sst>")
        with book.open("xl/sheet.xml", "w") as part:
            header = "".join(map(shared, range(4)))
            part.write(f"<worksheet {MAIN}><sheetData><row>{header}</row>".encode())
            for row in range(rows):
                numbers = f'<c s="1"><v>{45658 + row % 365}</v></c><c><v>{row % 900}.5</v></c>'
                cells = shared(4 + 2 * row) + numbers + shared(5 + 2 * row)
                part.write(f"<row>{cells}</row>".encode())
            part.write(b"</sheetData></worksheet>")
