"""The command, with a tiny model in a GGUF file."""

import json
import shutil
import struct

import pytest
from conftest import Command

TEXT = "你好。"


@pytest.fixture
def command(tmp_path):
    return Command(XIYI_CACHE_DIR=tmp_path / "cache", HF_HUB_OFFLINE=1)


def translate(command, model, target="en"):
    """The row and the messages. A seeded model's answer may count as incomplete."""
    process = command.start(
        "translate", TEXT, "--to", target, "--model", model, "--format", "jsonl"
    )
    out, err = process.communicate(timeout=120)
    return json.loads(out) if out else None, err.decode()


def with_name(tiny, path, name):
    """The header grows by 32 bytes, so the data stays aligned."""
    data = (tiny / "gguf/tiny-Q8_0.gguf").read_bytes()
    named = struct.pack("<Q", 36) + name.encode().ljust(36)
    path.write_bytes(data.replace(struct.pack("<Q", 4) + b"Tiny", named, 1))
    return path


def test_a_file_and_its_folder_give_the_same_words(command, tiny):
    folder = tiny / "gguf"
    q4, q8 = (translate(command, folder / f"tiny-{kind}.gguf")[0] for kind in ("Q4_K_M", "Q8_0"))
    assert q4["translation"] != q8["translation"]
    assert translate(command, folder)[0] == q4
    assert translate(command, f"{folder}:q8_0")[0] == q8
    assert "the model is ready" in command.run("pull", "--translator", "--model", folder)[1]


def test_the_generation_is_told_by_the_files_name_or_else_the_name_inside(command, tiny, tmp_path):
    assert "does not tell which generation" in translate(command, tiny / "gguf")[1]
    # Only the third generation has Greek.
    model = with_name(tiny, tmp_path / "model.gguf", "Hy MT3 1.8B")
    row, messages = translate(command, model, "el")
    assert row["target"] == "el" and "generation" not in messages
    row, messages = translate(command, model.rename(tmp_path / "Hy-MT2-Q8_0.gguf"), "el")
    assert row is None and "generation" in messages


def test_the_model_is_never_the_output(command, tiny, tmp_path):
    model = shutil.copy(tiny / "gguf/tiny-Q8_0.gguf", tmp_path)
    for name in (model, tmp_path, f"{tmp_path}:Q8_0"):
        line = ("translate", TEXT, "--to", "en", "--model", name, "--output", model)
        assert "choose another --output" in command.run(*line, status=2)[1]
