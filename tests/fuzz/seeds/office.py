"""A small Word document and a small workbook, each with much of its format's syntax."""

import io
import zipfile

OPEN_XML = "http://schemas.openxmlformats.org"
LINKS = f"{OPEN_XML}/officeDocument/2006/relationships"
TYPES = "application/vnd.openxmlformats-officedocument"


def package(main: str, parts: dict[str, tuple[str, str, str]]) -> bytes:
    """Each part has the part that links to it, its content type and its XML.

    Its file's name, less any digits, is the link's type and its id.
    """
    links = {"": f'<Relationship Id="a" Type="{LINKS}/officeDocument" Target="{main}"/>'}
    types = (
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    )
    for name, (owner, kind, _) in parts.items():
        types += f'<Override PartName="/{name}" ContentType="{TYPES}.{kind}+xml"/>'
        word = name.split("/")[-1].removesuffix(".xml").rstrip("1")
        if owner:
            link = f'<Relationship Id="{word}" Type="{LINKS}/{word}" Target="/{name}"/>'
            links[owner] = links.get(owner, "") + link
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as whole:
        space = f"{OPEN_XML}/package/2006"
        whole.writestr(
            "[Content_Types].xml", f'<Types xmlns="{space}/content-types">{types}</Types>'
        )
        for owner, xml in links.items():
            folder, _, file = owner.rpartition("/")
            whole.writestr(
                f"{folder}/_rels/{file}.rels".lstrip("/"),
                f'<Relationships xmlns="{space}/relationships">{xml}</Relationships>',
            )
        for name, (_, _, xml) in parts.items():
            whole.writestr(name, '<?xml version="1.0" encoding="UTF-8"?>\r\n' + xml)
    return data.getvalue()


def run(words: str, properties: str = "") -> str:
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def mark(kind: str) -> str:
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field(code: str, result: str) -> str:
    code = f'<w:r><w:instrText xml:space="preserve"> {code} </w:instrText></w:r>'
    return mark("begin") + code + mark("separate") + result + mark("end")


def bookmark(number: int, name: str, content: str) -> str:
    start = f'<w:bookmarkStart w:id="{number}" w:name="{name}"/>'
    return f'{start}{content}<w:bookmarkEnd w:id="{number}"/>'


def docx() -> bytes:
    spaces = (
        f'xmlns:w="{OPEN_XML}/wordprocessingml/2006/main" xmlns:r="{LINKS}" '
        f'xmlns:m="{OPEN_XML}/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml"'
    )
    entry = run("Getting started") + "<w:r><w:tab/></w:r>" + field("PAGEREF _Toc1 \\h", run("1"))
    link = f'<w:hyperlink w:anchor="_Toc1">{entry}</w:hyperlink>'
    change = 'w:author="a" w:date="2024-01-01T00:00:00Z"'
    body = f"""
<w:p>{field("TOC", link)}</w:p>
<w:p>{bookmark(1, "_Toc1", run("Getting started", '<w:b/><w:sz w:val="36"/>'))}</w:p>
<w:p>{run("Press the re")}<w:proofErr w:type="spellStart"/>{bookmark(2, "_GoBack", "")}
{run("d and ", '<w:lang w:val="en-GB"/>')}{run("round", "<w:b/>")}{run(" button &amp; wait")}
<w:r><w:footnoteReference w:id="1"/></w:r>{run(", as ")}
{field("REF _Ref1", run("Table 1"))}{run(" shows.")}</w:p>
<w:p><w:commentRangeStart w:id="0"/>{run("The area")}<w:commentRangeEnd w:id="0"/>
<w:r><w:commentReference w:id="0"/></w:r>
<w:del w:id="7" {change}><w:r><w:delText>was</w:delText></w:r></w:del>
<w:ins w:id="8" {change}>{run(" is now ", "<w:i/>")}</w:ins>
<m:oMath><m:r><m:t>ab</m:t></m:r></m:oMath>{run(" for ")}
<w:sdt><w:sdtPr/><w:sdtContent>{run("your garden")}</w:sdtContent></w:sdt></w:p>
<w:p>{bookmark(3, "_Ref1", run("Table ") + field("SEQ Table", run("1")))}{run(": prices")}</w:p>
<w:tbl><w:tblPr/><w:tblGrid><w:gridCol w:w="3000"/><w:gridCol w:w="3000"/></w:tblGrid><w:tr>
<w:tc><w:p>{run("Green tea")}</w:p></w:tc><w:tc><w:p>{run("4.50")}</w:p></w:tc></w:tr></w:tbl>
<w:p><w:r><w:pict><v:shape alt="A box" style="width:200pt;height:40pt"><v:textbox><w:txbxContent>
<w:p>{run("Words in a box")}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r></w:p>
<w:sectPr><w:footerReference w:type="default" r:id="footer"/></w:sectPr>"""
    main = "word/document.xml"

    def part(root: str, kind: str, xml: str, owner: str = main) -> tuple[str, str, str]:
        return owner, f"wordprocessingml.{kind}", f"<w:{root} {spaces}>{xml}</w:{root}>"

    note = f"<w:p><w:r><w:footnoteRef/></w:r>{run(' For a minute.')}</w:p>"
    remark = f'<w:comment w:id="0" w:author="a"><w:p>{run("Is it so?")}</w:p></w:comment>'
    page = f"<w:p>{run('Page ')}{field('PAGE', run('1'))}{run(' of the guide')}</w:p>"
    return package(
        main,
        {
            main: part("document", "document.main", f"<w:body>{body}</w:body>", ""),
            "word/footer1.xml": part("ftr", "footer", page),
            "word/comments.xml": part("comments", "comments", remark),
            "word/footnotes.xml": part(
                "footnotes", "footnotes", f'<w:footnote w:id="1">{note}</w:footnote>'
            ),
        },
    )


def xlsx() -> bytes:
    strings = ["<t>Item</t>", "<t>Paid</t>", "<t>Yes</t>", "<t>Two_x000D_\nlines</t>"]
    strings.append(
        '<r><t xml:space="preserve">A very </t></r><r><rPr><b/></rPr><t>fine</t></r>'
        '<r><t xml:space="preserve"> tea</t></r><rPh sb="0" eb="1"><t>エー</t></rPh>'
    )
    sheet = """<sheetData>
<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>
<row r="2"><c r="A2" t="s"><v>4</v></c><c r="B2" t="s"><v>2</v></c>
<c r="D2"><f t="shared" ref="D2:D3" si="0">IF(B2="Yes",1,0)</f><v>1</v></c></row>
<row r="3"><c r="A3" t="s"><v>3</v></c><c r="D3"><f t="shared" si="0"/><v>0</v></c></row>
<row r="5"><c r="A5" t="inlineStr"><is><t>All that is paid</t></is></c>
<c r="B5"><f>COUNTIF(Orders[Paid],"y*")+LEN(First)</f><v>4</v></c></row></sheetData>
<conditionalFormatting sqref="B2:B3"><cfRule type="cellIs" operator="equal" priority="1">
<formula>"No"</formula></cfRule></conditionalFormatting>
<dataValidations><dataValidation type="list" prompt="Choose one" sqref="B2:B3">
<formula1>"Yes,No"</formula1></dataValidation></dataValidations>
<headerFooter><oddFooter>&amp;C&amp;BPage &amp;P of &amp;N</oddFooter></headerFooter>
<tableParts><tablePart r:id="table"/></tableParts>"""
    book = (
        '<sheets><sheet name="Our orders" sheetId="1" r:id="worksheet"/></sheets><definedNames>'
        "<definedName name=\"First\">'Our orders'!$B$2</definedName></definedNames>"
    )
    columns = '<tableColumn id="1" name="Item"/><tableColumn id="2" name="Paid"/>'
    note = (
        '<authors><author>a</author></authors><commentList><comment ref="A2" authorId="0">'
        "<text><r><t>a:</t></r><r><t>\nOrder more</t></r></text></comment></commentList>"
    )
    main, first = "xl/workbook.xml", "xl/worksheets/worksheet1.xml"

    def part(owner: str, kind: str, root: str, xml: str, more: str = "") -> tuple[str, str, str]:
        spaces = f'xmlns="{OPEN_XML}/spreadsheetml/2006/main" xmlns:r="{LINKS}"'
        return owner, f"spreadsheetml.{kind}", f"<{root} {spaces}{more}>{xml}</{root}>"

    return package(
        main,
        {
            main: part("", "sheet.main", "workbook", book),
            first: part(main, "worksheet", "worksheet", sheet),
            "xl/sharedStrings.xml": part(
                main, "sharedStrings", "sst", "".join(f"<si>{one}</si>" for one in strings)
            ),
            "xl/comments1.xml": part(first, "comments", "comments", note),
            "xl/tables/table1.xml": part(
                first,
                "table",
                "table",
                f'<tableColumns count="2">{columns}</tableColumns>',
                ' id="1" name="Orders" displayName="Orders" ref="A1:B3"',
            ),
        },
    )
