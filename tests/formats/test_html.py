"""Attributes, front matter and anchors, judged by the parsers that read them."""

import json
import re
import tomllib
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import markdown
import pytest
import yaml
from conftest import Command
from markdown.extensions.toc import slugify, slugify_unicode
from upstream import TAG, Call, Upstream, wreck_tags

Model = Callable[[Call], str]
SIGNS = """l'un: "deux" #3 \\ & <b> [x], {y} ''' 中文"""


def signs(call: Call) -> str:
    return f"{SIGNS} {call.source}"


def chinese(call: Call) -> str:
    def rewrite(words: str) -> str:
        return re.sub(r"\w", lambda letter: chr(0x5000 + ord(letter[0]) % 0x1000), words)

    return "".join(p if TAG.fullmatch(p) else rewrite(p) for p in TAG.split(call.source))


def translate(path: Path, source: str, model: Model, target: str = "fr") -> str:
    path.write_bytes(source.encode())
    output = path.with_stem("translated")
    with Upstream(model) as upstream:
        command = Command("--from", "en", "--to", target, "--upstream", upstream.url)
        command.run("translate", "--input", path, "--output", output)
    return output.read_bytes().decode()


class Elements(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: list[tuple[str, dict[str, str | None]]] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((tag, dict(attrs)))


PAGE = """<!DOCTYPE html>
<html lang="en" dir="rtl"><head><meta name="description" content="Fish &amp; chips">
<meta name="viewport" content="width=device-width"></head>
<body><p>Order <a href="/o" title='Our menu'>here</a> <img src=a.png alt=Cod> today.</p>
<form><input name="q" placeholder="Search"><input type="submit" name="do" value="Send">
<select name="size"><option>Very  large</option></select></form></body></html>
"""


def test_only_attributes_with_words_change(tmp_path: Path) -> None:
    expected = Elements(PAGE).found
    for element, attributes in expected:
        for name in attributes.keys() & {"alt", "title", "placeholder"}:
            attributes[name] = f"{SIGNS} {attributes[name]}"
        if attributes.get("name") == "description":
            attributes["content"] = f"{SIGNS} Fish & chips"
        added = {"html": {"lang": "fr", "dir": "ltr"}, "option": {"value": "Very large"}}
        attributes.update(added.get(element, {}))
    assert Elements(translate(tmp_path / "a.html", PAGE, signs)).found == expected


@pytest.mark.slow
@pytest.mark.parametrize(("model", "target"), [(wreck_tags, "fr"), (chinese, "zh")])
def test_a_page_keeps_its_elements(tmp_path: Path, model: Model, target: str) -> None:
    found = Elements(translate(tmp_path / "a.html", PAGE, model, target)).found
    assert sorted(tag for tag, _ in found) == sorted(tag for tag, _ in Elements(PAGE).found)


FRONT_MATTER: dict[str, tuple[str, Callable[[str], Any]]] = {
    "yaml": (
        "---\ntitle: One\nslug: one\ndate: 2024-01-02\ntags: [fish]\nsummary: >-\n  One\n"
        "hero: {tagline: One, name: Fish}\nsubtitle: 'One'\n---\n",
        lambda page: yaml.safe_load(page[4:-4]),
    ),
    "toml": (
        "+++\ntitle = 'One'\nslug = 'one'\ndate = 2024-01-02\nsummary = '''\nOne'''\n"
        'subtitle = "One"\n[hero]\ntagline = """One"""\nname = "Fish"\n+++\n',
        lambda page: tomllib.loads(page[4:-4]),
    ),
    "json": (
        '{\n"title": "One", "slug": "one", "summary": "One", "subtitle": "One",\n'
        '"hero": {"tagline": "One", "name": "Fish"}\n}\n',
        json.loads,
    ),
}


@pytest.mark.parametrize("kind", FRONT_MATTER)
def test_front_matter_is_quoted_as_its_format_needs(tmp_path: Path, kind: str) -> None:
    source, load = FRONT_MATTER[kind]
    expected = load(source) | dict.fromkeys(["title", "summary", "subtitle"], f"{SIGNS} One")
    expected["hero"]["tagline"] = f"{SIGNS} One"
    assert load(translate(tmp_path / "a.md", source, signs)) == expected


HEADINGS = """# Café & *crème* `x_y`

## Usage

Usage
-----

## 安装 步骤

## 2. The [`__init__`](a.md) method ##

## Step_1

## Step_1
"""


@pytest.mark.parametrize(
    ("slugger", "more"),
    [
        pytest.param(slugify, "\n## Own {#own}\n", id="listed"),
        pytest.param(slugify_unicode, "", id="unicode"),
        pytest.param(slugify, "", id="ascii", marks=pytest.mark.slow),
    ],
)
def test_links_reach_the_headings_that_they_did(
    tmp_path: Path, slugger: Callable[[str, str], str], more: str
) -> None:
    def ids_by_heading(page: str) -> list[list[str]]:
        html = markdown.markdown(
            page, extensions=["attr_list", "toc"], extension_configs={"toc": {"slugify": slugger}}
        )
        return [re.findall(r' id="(.*?)"', h) for h in re.findall(r"<h\d.*?</h\d>", html)]

    def renamed(call: Call) -> str:
        return f"Part {sum(call.source.encode())} {call.source}"

    ids = [found[0] for found in ids_by_heading(HEADINGS + more)]
    links = " ".join(f"[go](#{quote(one)})" for one in ids)
    page = translate(tmp_path / "a.md", f"{HEADINGS}{more}\n{links}\n", renamed)
    targets = [unquote(link) for link in re.findall(r"\]\(#(.*?)\)", page)]
    after = ids_by_heading(page)
    assert [[i for i, own in enumerate(after) if target in own] for target in targets] == [
        [i] for i in range(len(ids))
    ]
