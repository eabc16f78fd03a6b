"""Word documents and workbooks, judged by python-docx, openpyxl and LibreOffice."""

import io
import re
import runpy
import shutil
import subprocess
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import docx
import openpyxl
import pytest
from conftest import ROOT, Command
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table
from upstream import TAG, Call, Upstream, echo, upper, wreck_tags

Model = Callable[[Call], str]
SEEDS = runpy.run_path(str(ROOT / "tests/fuzz/seeds/office.py"))
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def needs_libreoffice(program: str) -> pytest.MarkDecorator:
    """Its programs are installed one by one, beside soffice."""
    office = shutil.which("soffice")
    found = office and Path(office).resolve().with_name(program).exists()
    return pytest.mark.skipif(not found, reason=f"needs LibreOffice's {program}")


def signs(call: Call) -> str:
    return f"""<W:T> & "Q" ]]> _X0041_ {upper(call)}"""


def chinese(call: Call) -> str:
    def rewrite(words: str) -> str:
        return re.sub("[A-Za-z]+ ?", lambda word: chr(0x5000 + sum(word[0].encode())) * 2, words)

    return "".join(p if TAG.fullmatch(p) else rewrite(p) for p in TAG.split(call.source))


def translate(path: Path, data: bytes, model: Model, target: str = "fr") -> tuple[Path, str]:
    """Gives the output and the command's messages."""
    path.write_bytes(data)
    output = path.with_stem("translated")
    with Upstream(model) as upstream:
        command = Command("--from", "en", "--to", target, "--upstream", upstream.url)
        process = command.start("translate", "--input", path, "--output", output)
        messages = process.communicate(timeout=60)[1].decode()
    # The command notices an echo, and writes the file all the same.
    assert process.returncode == 0 or (model is echo and "source back" in messages), messages
    return output, messages


def parts(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as whole:
        return {name: whole.read(name) for name in whole.namelist()}


def skeleton(xml: bytes) -> Counter[tuple[str, ...]]:
    """All of a Word part but its words, their runs and what only splits those."""
    words = {WORD + name for name in ("r", "rPr", "t", "lang", "rFonts", "b", "i", "proofErr")}
    return Counter(
        (one.tag, (one.text or "").strip(), *(v for k, v in one.items() if k != "alt"))
        for one in ElementTree.fromstring(xml).iter()
        if one.tag not in words and one.tag != WORD + "sz"
    )


def shop() -> bytes:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Fruit", "Price", "Remark", "Region"])
    sheet.append(["apple", 3, "Sweet and crisp", "north"])
    sheet.append(["pear", 5, "Best in autumn", "south"])
    sheet.append(["plum", 8, "SKU-17", "north"])
    sheet.add_table(Table(displayName="Fruits", ref="A1:D4"))
    sheet.append([])
    sheet.append(["Price of a pear", '=VLOOKUP("pear",A2:D4,2,FALSE)'])
    sheet.append(["From the north", '=SUMIF(D2:D4,"north",Fruits[Price])'])
    sheet.append(["Letters", '=SUMPRODUCT(LEN(A2:A4))&" in "&LEFT(D3,3)'])
    chart = BarChart()
    chart.title = "Prices this week"
    chart.add_data(Reference(sheet, 2, 1, 2, 4), titles_from_data=True)
    sheet.add_chart(chart, "F2")
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def convert(folder: Path, kind: str, *paths: Path) -> list[Path]:
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    line = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder / kind]
    subprocess.run([*line, *paths], check=True, timeout=300, capture_output=True)
    return [folder / kind / f"{path.stem}.{kind}" for path in paths]


@pytest.mark.parametrize("kind", ["docx", "xlsx"])
def test_an_echo_gives_the_file_back(tmp_path: Path, kind: str) -> None:
    data = SEEDS[kind]()
    assert translate(tmp_path / f"a.{kind}", data, echo)[0].read_bytes() == data


@pytest.mark.parametrize("model", [upper, wreck_tags, signs, chinese])
def test_a_document_has_new_words_and_nothing_else(tmp_path: Path, model: Model) -> None:
    source = tmp_path / "a.docx"
    output, _ = translate(source, SEEDS["docx"](), model, "zh" if model is chinese else "fr")
    before, after = parts(source), parts(output)
    assert list(after) == list(before)
    for name, xml in after.items():
        assert skeleton(xml) == skeleton(before[name])
        words = "".join(one.text for one in ElementTree.fromstring(xml).iter(WORD + "t"))
        assert not re.search("[a-z]", words)
        assert words or xml == before[name]
        kinds = rb'fldCharType="(\w+)"'
        assert re.findall(kinds, xml) == re.findall(kinds, before[name])

    document = docx.Document(str(output))
    assert [run.bold for run in document.paragraphs[2].runs].count(True) == 1
    assert document.paragraphs[0].hyperlinks[0].text.endswith("\t1")
    if model is upper:
        assert document.paragraphs[2].text == (
            "PRESS THE RED AND ROUND BUTTON & WAIT, AS TABLE 1 SHOWS."
        )
        assert [cell.text for cell in document.tables[0].rows[0].cells] == ["GREEN TEA", "4.50"]
        assert document.sections[0].footer.paragraphs[0].text == "PAGE 1 OF THE GUIDE"
        assert [comment.text for comment in document.comments] == ["IS IT SO?"]


def test_a_workbook_keeps_runs_notes_prompts_and_footers(tmp_path: Path) -> None:
    output, messages = translate(tmp_path / "a.xlsx", SEEDS["xlsx"](), upper)
    sheet = openpyxl.load_workbook(output, rich_text=True)["Our orders"]
    assert [str(block) for block in sheet["A2"].value] == ["A VERY ", "FINE", " TEA"]
    assert sheet["A2"].value[1].font.b
    assert sheet["A2"].comment.text == "a:\nORDER MORE"
    assert (sheet["A3"].value, sheet["A5"].value) == ("TWO_x000D_\nLINES", "ALL THAT IS PAID")
    assert sheet.data_validations.dataValidation[0].prompt == "CHOOSE ONE"
    assert sheet.oddFooter.center.text == "&BPAGE &P OF &N"
    assert [cell.value for cell in sheet[1][:2]] == ["ITEM", "Paid"]
    assert sheet.tables["Orders"].column_names == ["ITEM", "Paid"]
    assert sheet["B2"].value == "Yes"
    assert re.search("2 texts are not translated.*Paid.* in cell B1 of .Our orders", messages)


@pytest.mark.parametrize("model", [signs, chinese])
def test_a_workbook_keeps_its_formulas_and_what_they_read(tmp_path: Path, model: Model) -> None:
    source = tmp_path / "a.xlsx"
    output, _ = translate(source, shop(), model, "zh" if model is chinese else "fr")
    before, after = (openpyxl.load_workbook(path).active for path in (source, output))
    changed = [c.coordinate for row in before for c in row if after[c.coordinate].value != c.value]
    assert changed == ["A1", "C1", "D1", "C2", "C3", "A6", "A7", "A8"]
    assert after.tables["Fruits"].column_names == [cell.value for cell in after[1]]
    assert b"Prices this week" not in parts(output)["xl/charts/chart1.xml"]


@pytest.mark.slow
@needs_libreoffice("swriter")
def test_libreoffice_finds_the_same_document(tmp_path: Path) -> None:
    source = tmp_path / "a.docx"
    output, _ = translate(source, SEEDS["docx"](), wreck_tags)

    def structure(path: Path) -> Counter[str]:
        body = ElementTree.parse(path).find("{*}body")
        names = (one.tag.rpartition("}")[2] for one in body.iter())
        return Counter(name for name in names if name not in ("span", "s"))

    before, after = map(structure, convert(tmp_path, "fodt", source, output))
    assert after == before
    assert all(after[name] for name in ("note", "annotation", "table", "insertion", "bookmark-ref"))


@pytest.mark.slow
@needs_libreoffice("scalc")
def test_libreoffice_calculates_the_same_values(tmp_path: Path) -> None:
    source = tmp_path / "a.xlsx"
    output, _ = translate(source, shop(), chinese, "zh")
    # openpyxl stores no results, so these are LibreOffice's own.
    for path in convert(tmp_path, "xlsx", source, output):
        sheet = openpyxl.load_workbook(path, data_only=True).active
        assert [sheet.cell(row, 2).value for row in (6, 7, 8)] == [5, 11, "13 in sou"]


def test_a_workbook_without_a_text_column_names_both_ways(tmp_path: Path) -> None:
    book = openpyxl.Workbook()
    for row in (["姓名", "部门"], ["张三", "销售部"]):
        book.worksheets[0].append(row)
    book.save(tmp_path / "a.xlsx")
    offline = Command("--to", "en", HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    message = offline.run("translate", "--input", tmp_path / "a.xlsx", status=2)[1]
    assert "--column" in message and ".xlsx --output" in message
