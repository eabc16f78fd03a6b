"""gettext catalogues and JSON through the command, judged by msgfmt, Babel and Python's json."""

import gettext
import io
import json
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from babel import Locale
from babel.messages.pofile import read_po
from conftest import ROOT, Command
from upstream import TAG, Upstream, echo, loop, upper, wreck_tags

SEEDS = ROOT / "tests/fuzz/seeds"
MSGFMT = shutil.which("msgfmt", path=Path(sys.executable).parent) or shutil.which("msgfmt")
needs_msgfmt = pytest.mark.skipif(not MSGFMT, reason="msgfmt is not installed")


def signs(call):
    """Writes the syntax of every format around each word and tag."""
    chance = random.Random(call.source)
    noise = [*"%{}$'\"\\<&|#~5x", "%s", "%1", "%(a)s", "{0}", "$a", "~A"]
    parts = re.split(r"(</?s\d+/?>| )", upper(call))
    # An answer that closes a brace first, or ends at a dollar sign, would count as incomplete.
    return "{" + "".join(chance.choice(noise) + part for part in parts) + "."


def backwards(call):
    """Chinese, with the placeholders in the opposite order."""
    parts = TAG.split(call.source)
    atoms = [part for part in parts if part.endswith("/>")]
    return "".join(
        atoms.pop() if part.endswith("/>") else re.sub(r"(?<![</\w])[A-Za-z ]+", "字", part)
        for part in parts
    )


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture
def translate(upstream, tmp_path):
    def run(source, model, target="fr", status=0):
        upstream.model = model
        made = tmp_path / f"{target}{source.suffix}"
        command = Command("--to", target, "--upstream", upstream.url, "--generation", "3")
        command.run("translate", "--input", source, "--output", made, status=status)
        return made

    return run


def checked(path):
    result = subprocess.run([MSGFMT, "--check", "-o", "-", path], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return read_po(io.BytesIO(path.read_bytes()), abort_invalid=True)


@needs_msgfmt
@pytest.mark.parametrize(
    ("model", "target", "forms"),
    [(upper, "fr", 2), (signs, "cy", 6), (wreck_tags, "pl", 3), (backwards, "zh", 1)],
)
def test_msgfmt_accepts_whatever_the_model_writes(translate, model, target, forms):
    source = SEEDS / "catalogue.po"
    made = checked(translate(source, model, target))
    assert (made.locale.language, made.num_plurals, made.charset) == (target, forms, "utf-8")
    assert not made.fuzzy and made["Finished"].string == "Fini"
    assert len(made) == source.read_text().count("\nmsgid ") - 1
    for message in list(made)[1:]:
        assert all(message.string) if message.pluralizable else message.string
    assert made["Delete %s now?"].user_comments == ["Checked by Anna.", 'Was fuzzy: "Effacer %s"']
    # msgfmt would pass over a fuzzy entry.
    assert model not in (upper, signs) or not any(message.fuzzy for message in made)
    if model is upper:
        assert made["One file"].string == ("ONE FILE", "%d FILES")
    if model is backwards:
        assert made["%s sold %d things"].fuzzy


@needs_msgfmt
def test_an_answer_that_loops_is_fuzzy(translate):
    def model(call):
        return loop(call) if "Open" in call.source else upper(call)

    made = checked(translate(SEEDS / "catalogue.po", model, status=1))
    assert [message.id for message in made if message.fuzzy] == ["_Open…"]


@pytest.mark.parametrize("name", ["catalogue.po", "catalogue.json", "catalogue.arb"])
def test_an_echo_gives_the_file_back(translate, name):
    assert translate(SEEDS / name, echo, "en").read_bytes() == (SEEDS / name).read_bytes()


def test_json_keeps_all_but_its_prose(translate):
    def shape(path):
        return re.sub(r'"(?:[^"\\]|\\.)*"(:?)', lambda m: m[0] if m[1] else '""', path.read_text())

    source = SEEDS / "catalogue.json"
    noisy = translate(source, signs, "de")
    assert shape(noisy) == shape(source)
    assert json.loads(noisy.read_bytes())["vue"].count("|") == 2
    assert json.loads(translate(source, upper).read_bytes().decode("ascii")) == {
        **json.loads(source.read_bytes()),
        "menu": {"save": "SAVE", "quit": "E&XIT", "icon": "arrow", "colour": "#ff00aa", "size": 15},
        "steps": ['FIRST "STEP"\n', ["CAFÉ 😀 TIME"], {"home": "/index.html"}, None, True],
        "i18next": "HELLO {{name}}, SEE <0>$t(menu.save)</0> OR <1/>",
        "vue": "NO APPLES | ONE APPLE | {count} APPLES, AS @:menu.save SAYS",
        "icu": "YOU HAVE {n, plural, =0 {NO MAIL} one {# LETTER} "
        "other {# LETTERS FROM {who}}} TODAY",
        "printf": "%1$s TOOK %2$.1f%% OF <b>THE DISK</b> &amp; MORE",
        "formatjs": {"defaultMessage": "IT’S '{'LATE'}'", "description": "A greeting"},
        "twice": "SECOND",
    }


@pytest.mark.slow
@needs_msgfmt
@pytest.mark.parametrize(
    "target", ["ja", "de", "fr", "is", "ru", "pl", "cs", "ro", "lt", "sl", "gd", "ga", "cy", "ar"]
)
def test_plural_rules_group_numbers_as_cldr_does(translate, tmp_path, target):
    source = tmp_path / "plural.pot"
    source.write_text('msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""\n')
    letter = {"ja": "あ", "ru": "я", "ar": "ب"}.get(target, "x")
    made = checked(translate(source, lambda _: letter, target))
    form, category = gettext.c2py(made.plural_expr), Locale(target).plural_form
    pairs = {(form(n), category(n)) for n in range(1000)}
    assert len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}) == made.num_plurals
