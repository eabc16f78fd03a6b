"""XLIFF and Android's resources, judged by XLIFF's schemas and by Android's compilers."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import ROOT, Command
from upstream import TAG, Upstream, echo, upper, wreck_tags

SEEDS = ROOT / "tests/fuzz/seeds"
# OASIS's schemas, where Debian's php-symfony-translation puts them.
SCHEMAS = Path(
    os.environ.get(
        "XIYI_XLIFF_SCHEMAS", "/usr/share/php/Symfony/Component/Translation/Resources/schemas"
    )
)


def signs(call):
    return f'@l\'eau "x" \\u ]]> & 5% ou 6% de {upper(call)} <\\'


def reverse(call):
    return " ".join(reversed([part for part in TAG.split(upper(call)) if part.strip()]))


def chinese(call):
    parts = TAG.split(call.source)
    return "".join(p if TAG.fullmatch(p) else re.sub(r" ?[A-Za-z']+ ?", "译文", p) for p in parts)


MODELS = [(upper, "fr"), (wreck_tags, "fr"), (signs, "pl"), (reverse, "fr"), (chinese, "zh")]


def translate(source, folder, model, target="fr"):
    """Returns the translation's path, and all that the model was asked."""
    output = folder / source.name
    with Upstream(model) as upstream:
        command = Command("--to", target, "--upstream", upstream.url)
        command.run("translate", "--input", source, "--output", output)
    return output, " ".join(call.source for call in upstream.calls)


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run(*line):
    done = subprocess.run(line, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def codes(holder):
    return sorted((node.tag, sorted(node.attrib.items())) for node in holder.iterfind(".//*"))


@pytest.mark.parametrize("name", ["xliff1.xlf", "xliff2.xlf", "android.xml"])
def test_all_prose_is_translated_and_nothing_else(name, tmp_path):
    output, asked = translate(SEEDS / name, tmp_path, upper)
    assert "kept" not in asked
    assert "KEPT" not in output.read_text()
    root = ElementTree.parse(output).getroot()
    holders = root.findall(".//{*}target") or root.findall("string") + root.findall("plurals")
    for holder in holders:
        words = re.sub(r"<[^<>]*>|\[.*\]|\\[nu]|%[\d$]*[sd]", "", "".join(holder.itertext()))
        words = re.sub(r"kept('s)?( +[a-z]+)?|plural|other|&amp;|@string/brand", "", words)
        assert words == words.upper()
    assert len(holders) >= 5

    # All is finished, so a second run asks nothing.
    if root.tag != "resources":
        (tmp_path / "again").mkdir()
        again, asked = translate(output, tmp_path / "again", echo)
        assert (asked, again.read_bytes()) == ("", output.read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize(("model", "target"), MODELS)
@pytest.mark.parametrize(("name", "version"), [("xliff1.xlf", "1.2-strict"), ("xliff2.xlf", "2.0")])
def test_the_schema_accepts_xliff(name, version, model, target, tmp_path):
    schema = SCHEMAS / f"xliff-core-{version}.xsd"
    if not schema.exists():
        pytest.skip("XLIFF's schemas are not installed; XIYI_XLIFF_SCHEMAS may name their folder")
    local = f'schemaLocation="{(SCHEMAS / "xml.xsd").as_uri()}"'
    offline = tmp_path / "schema.xsd"
    offline.write_text(re.sub(r'schemaLocation="[^"]*xml\.xsd"', local, schema.read_text()))
    output, _ = translate(SEEDS / name, tmp_path, model, target)
    run(tool("xmllint"), "--nonet", "--noout", "--schema", offline, output)

    sources = re.compile(r"<(?:x:)?(?:seg-)?source\b.*?source>", re.DOTALL)
    assert sources.findall(output.read_text()) == sources.findall((SEEDS / name).read_text())
    for pair in ElementTree.parse(output).iterfind(".//{*}source/.."):
        made = pair.find("{*}target")
        if made is not None:
            source = [*pair.findall("{*}source"), *pair.findall("{*}seg-source")][-1]
            assert codes(made) == codes(source)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "target"), MODELS)
def test_aapt_compiles_androids_resources(model, target, tmp_path):
    values = tmp_path / "res/values"
    values.mkdir(parents=True)
    output, _ = translate(SEEDS / "android.xml", values, model, target)
    run(tool("aapt2"), "compile", output, "-o", tmp_path)
    dump = run("aapt2", "dump", "apc", tmp_path / "values_android.arsc.flat")
    compiled = dict(re.findall(r'string/(\w+)\n +\(\) "(.*?)" src=', dump, re.DOTALL))
    if model is upper:
        assert compiled["quoted"] == "  IT'S FROM kept's  shop, %1$d kept "
        assert compiled["sale"] == "@HOME: 50% OFF"
    if model is signs:
        assert compiled["title"] == '@l\'eau "x" \\u ]]> & 5% ou 6% de SETTINGS <\\'
        assert "5%% ou 6%% de" in compiled["two"]
        assert re.findall(r"\b(one|few|many|other)=", dump) == ["one", "few", "many", "other"]

    # The first aapt is stricter about percent signs. It needs the platform for a style's names.
    output.write_text(re.sub(r"<style.*</style>", "", output.read_text()))
    manifest = tmp_path / "AndroidManifest.xml"
    manifest.write_text('<manifest package="org.example"/>')
    run(tool("aapt"), "package", "-M", manifest, "-S", values.parent, "-F", tmp_path / "a.apk")
