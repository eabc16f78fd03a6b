"""Includes point down the layers. The linker checks the same of symbols (cmake/Modules.cmake)."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = re.search(r"set\(XIYI_LAYERS ([^)]*)\)", (ROOT / "cmake/Modules.cmake").read_text())[
    1
].split()
ENGINES = {"compute", "models", "runtime", "translation", "analysis"}


def includes(folder):
    for path in (ROOT / folder).rglob("*"):
        if path.suffix in {".h", ".cc", ".cu"}:
            for layer in re.findall(r'#include "(\w+)/', path.read_text()):
                yield path.relative_to(ROOT), layer


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir()} == set(LAYERS)


def test_no_layer_includes_one_above_it():
    for index, layer in enumerate(LAYERS):
        above = LAYERS[index + 1 :]
        assert [found for found in includes(f"src/{layer}") if found[1] in above] == []


def test_no_front_end_includes_an_engines_header():
    for folder in ("src/apps", "python/native"):
        assert [found for found in includes(folder) if found[1] in ENGINES] == []
