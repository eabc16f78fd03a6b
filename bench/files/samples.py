"""Made-up files of each format, in which no sentence repeats."""

import io
import json
import random
import zipfile
from collections.abc import Callable, Iterable

from workbook.tickets import MAIN, links

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
XLIFF = 'xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"'


def sentences(count: int) -> list[str]:
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioulnrstdkm", k=chance.randint(2, 8))) for _ in range(3000)]
    return [" ".join(chance.choices(words, k=14)).capitalize() + "." for _ in range(count)]


def each(pattern: str, texts: Iterable[str]) -> str:
    """The pattern for each text, which it gets whole and as the three parts a, b and c."""

    def fill(number: int, text: str) -> str:
        a, b, c = text.split(" ", 2)
        time = f"{number // 1200:02}:{number // 20 % 60:02}:{number % 20 * 3:02}"
        return pattern.format(n=number, text=text, a=a, b=b, c=c, time=time)

    return "".join(fill(number, text) for number, text in enumerate(texts, 1))


def zipped(main: str, parts: dict[str, str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as package:
        for name, xml in {"_rels/.rels": links({"officeDocument": main}), **parts}.items():
            package.writestr(name, xml)
    return data.getvalue()


def docx(texts: list[str]) -> bytes:
    font = '<w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/>'
    runs = (("", "{a} "), ("<w:b/>", "{b}"), ("", " {c}"))
    paragraph = "".join(
        f'<w:r><w:rPr>{font}{bold}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'
        for bold, words in runs
    )
    body = each(f"<w:p>{paragraph}</w:p>", texts)
    document = f"<w:document {WORD}><w:body>{body}</w:body></w:document>"
    return zipped("word/document.xml", {"word/document.xml": document})


def xlsx(texts: list[str]) -> bytes:
    rows = "".join(
        f'<row r="{row + 1}"><c t="s"><v>{row}</v></c><c><v>{row}</v></c></row>'
        for row in range(len(texts))
    )
    ids = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
    sheet = '<sheet name="a" sheetId="1" r:id="worksheet"/>'
    targets = {"worksheet": "sheet.xml", "sharedStrings": "strings.xml"}
    parts = {
        "xl/workbook.xml": f"<workbook {MAIN} {ids}><sheets>{sheet}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": links(targets),
        "xl/sheet.xml": f"<worksheet {MAIN}><sheetData>{rows}</sheetData></worksheet>",
        "xl/strings.xml": f"<sst {MAIN}>{each('<si><t>{text}</t></si>', texts)}</sst>",
    }
    return zipped("xl/workbook.xml", parts)


def text_file(pattern: str, head: str = "", tail: str = "") -> Callable[[list[str]], bytes]:
    return lambda texts: (head + each(pattern, texts) + tail).encode()


def nested_json(texts: list[str]) -> bytes:
    return json.dumps({f"k{n}": {"title": text} for n, text in enumerate(texts)}, indent=2).encode()


SAMPLES = {
    "page.md": text_file("!!! note\n\n    {a} [{b}](page{n}.md) {c}\n\n"),
    "page.html": text_file('<p>{a} <a href="page{n}.html">{b}</a> {c}</p>\n', "<!DOCTYPE html>"),
    "film.srt": text_file("{n}\n{time},000 --> {time},900\n{a} <i>{b}</i>\n{c}\n\n"),
    "app.po": text_file('#: app.c:{n}\n#, c-format\nmsgid "{a} %s {b} {c}"\nmsgstr ""\n\n'),
    "app.json": nested_json,
    "app.xlf": text_file(
        '<trans-unit id="{n}"><source>{a} <g id="1">{b}</g> {c}</source></trans-unit>\n',
        f'<xliff {XLIFF}><file original="a" datatype="plaintext" source-language="en"><body>',
        "</body></file></xliff>",
    ),
    "strings.xml": text_file(
        '<string name="s{n}">{a} %1$s {b} {c}</string>\n', "<resources>\n", "</resources>"
    ),
    "report.docx": docx,
    "report.xlsx": xlsx,
}
