"""Every link in the manual arrives, and so does every page that the code names."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("training/data/**/*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_arrive():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(
            r"\]\(([\w./-]*)#?([\w-]*)\)", re.sub("`.*?`", "", prose(page))
        ):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_code_names_pages_that_exist():
    named = {
        name
        for folder in ("include", "src", "python", "web", "bench", "training/xiyi_training")
        for path in (ROOT / folder).rglob("*.*")
        if path.suffix in {".h", ".cc", ".py", ".js", ".json", ".html"}
        for name in re.findall(r"docs/[\w.-]+\.md", path.read_text())
    }
    assert {name for name in named if not (ROOT / name).exists()} == set()
