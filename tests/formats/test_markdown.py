"""Pages of MkDocs through `xiyi translate`, judged by Python-Markdown with MkDocs' extensions."""

import random
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

import markdown
import pytest
from conftest import ROOT, Command
from pymdownx import emoji
from upstream import TAG, Upstream, echo, upper, wreck_tags

PAGE = (ROOT / "tests/fuzz/seeds/mkdocs.md").read_text()
EXTENSIONS = ["abbr", "admonition", "attr_list", "def_list", "footnotes", "md_in_html", "tables"]
PYMDOWN = (
    "arithmatex blocks.admonition blocks.caption blocks.details blocks.html blocks.tab "
    "caret critic details emoji inlinehilite keys mark superfences tabbed tasklist tilde"
)
SETTINGS = {
    "pymdownx.arithmatex": {"generic": True},
    "pymdownx.blocks.tab": {"alternate_style": True},
    "pymdownx.emoji": {"emoji_generator": emoji.to_png},
    "pymdownx.highlight": {"use_pygments": False},
    "pymdownx.tabbed": {"alternate_style": True},
}
CODE = {"code", "kbd", "pre", "script", "style", "svg"}
VOID = {"br", "hr", "img", "input", "link", "meta", "source"}
SIGNS = r"* ** _ ` [ ] ( ) < > & | \ # ~ ^ == ++ $ { } {.a} :smile: [^copy] <b> &lt; \( !!! : -"


@dataclass
class Rendering(HTMLParser):
    structure: list = field(default_factory=list)  # Tags, their attributes, code and formulas.
    words: list = field(default_factory=list)
    open_code: list = field(default_factory=list)

    def __post_init__(self):
        super().__init__()

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        kind = attributes.get("class") or ""
        for name in ("alt", "title", "placeholder", "aria-label"):
            if attributes.get(name) and not re.search("footnote|emoji", kind):
                self.words.append(attributes[name] + "\n")
                attributes[name] = ""
        self.structure.append((tag, sorted(attributes.items(), key=str)))
        if tag not in VOID and (self.open_code or tag in CODE or "arithmatex" in kind):
            self.open_code.append(tag)

    def handle_endtag(self, tag):
        self.structure.append(("/" + tag,))
        if self.open_code and self.open_code[-1] == tag:
            self.open_code.pop()

    def handle_data(self, data):
        if self.open_code:
            self.structure.append((data,))
        else:
            self.words.append(data)


def render(page):
    names = [*EXTENSIONS, *(f"pymdownx.{name}" for name in [*PYMDOWN.split(), "highlight"])]
    rendering = Rendering()
    rendering.feed(markdown.markdown(page, extensions=names, extension_configs=SETTINGS))
    return rendering


def translate(page, model, tmp_path, status=0):
    (tmp_path / "page.md").write_text(page)
    with Upstream(model) as upstream:
        command = Command("--to", "fr", "--upstream", upstream.url)
        arguments = ["--input", tmp_path / "page.md", "--format", "text"]
        out, _ = command.run("translate", *arguments, status=status)
    return out.decode()


def respell(capitals):
    return re.sub("[AEIOU一-鿿]", "Y", capitals)


def rewrite(call):
    return respell(upper(call))


def add_signs(call):
    chance = random.Random(f"{call.attempt} {call.source}")
    parts = TAG.split(rewrite(call))
    parts[::2] = [
        re.sub(r"\b", lambda _: chance.choice(SIGNS.split()) * (chance.random() < 0.4), part)
        for part in parts[::2]
    ]
    return "".join(parts)


def test_an_echo_gives_the_page_back(tmp_path):
    # The command reports that nothing was translated.
    assert translate(PAGE, echo, tmp_path, status=1) == PAGE


def test_all_prose_changes_and_nothing_else(tmp_path):
    out = translate(PAGE, rewrite, tmp_path)
    before, after = render(PAGE), render(out)
    assert after.structure == before.structure
    # Material's own icons, a default title, and references that only mkdocstrings resolves.
    left = re.findall(r"[\w.-]*[a-z一-鿿][\w.-]*", " ".join(after.words))
    kept = "material-check .green Note pkg. init pkg.Thing fontawesome-brands-html5"
    assert left == kept.split()
    # The one new byte is the space that lets CommonMark close the bold too.
    assert respell(out.upper()) == respell(PAGE.upper()).replace("：**", "：** ")


@pytest.mark.parametrize("model", [add_signs, lambda call: respell(wreck_tags(call))])
def test_what_a_model_adds_is_no_markup(model, tmp_path):
    after = render(translate(PAGE, model, tmp_path))
    assert sorted(after.structure, key=str) == sorted(render(PAGE).structure, key=str)


def test_python_markdown_understands_every_escape(tmp_path):
    answer = "=== UN " + " ET ".join(SIGNS.split() * 2) + " FIN #"
    page = " ".join(["Some words of a page, which are enough for a long answer."] * 3)
    after = render(translate(page, lambda call: answer, tmp_path))
    assert (after.structure, "".join(after.words)) == ([("p", []), ("/p",)], answer)
