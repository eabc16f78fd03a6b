"""`xiyi tune`, and serving what it writes."""

import numpy as np
import pytest
from conftest import parse_lines

from . import models
from .triton import Client, rows

QUICK = ("--seconds", "0.02", "--max-batch-size", "4")
ANY_LATENCY = ("--p99", "60000")


def test_the_best_measurement_is_written_and_served(bare, serve, tmp_path):
    model = models.add(tmp_path, "风控", models.risk()) / "1/model.onnx"
    table = bare.rows("tune", model, *QUICK, *ANY_LATENCY)
    (best,) = [row for row in table if row["best"]]
    assert best["requests_per_second"] == max(row["requests_per_second"] for row in table) > 0
    assert {row["batch_size"] for row in table} == {1, 2, 4}
    assert all(0 < row["p50_ms"] <= row["p99_ms"] for row in table)

    client = Client(serve("--model-repository", tmp_path, analyzer=None))
    config = client.config("风控")
    assert config["max_batch_size"] == best["batch_size"]
    assert [group["count"] for group in config["instance_group"]] == [best["instances"]]
    assert config["parameters"]["intra_op_thread_count"]["string_value"] == best["threads"]
    features = rows(3, 128) / 400
    scores = client.run("风控", {"features": features}, "score")
    assert scores == pytest.approx(models.risk_score(features), abs=1e-5)


def test_other_settings_are_kept(bare, serve, tmp_path):
    old = "# 手写的\nversion_policy { all {} }\ninstance_group { count: 9 }\n"
    old += models.parameter("padding_mask", "mask")
    folder = models.add(tmp_path, "mean", dict.fromkeys((1, 2), models.masked_mean()), old)
    for _ in range(2):
        table = bare.rows("tune", folder / "2/model.onnx", *QUICK, *ANY_LATENCY, "--length", "8")
    (best,) = [row for row in table if row["best"]]
    assert (folder / "config.pbtxt.bak").read_text() == old

    client = Client(serve("--model-repository", tmp_path, analyzer=None))
    config = client.config("mean")
    assert client.ready() == {("mean", 1), ("mean", 2)}
    assert config["parameters"]["padding_mask"] == {"string_value": "mask"}
    assert [group["count"] for group in config["instance_group"]] == [best["instances"]]


def test_a_link_and_permissions_are_kept(bare, tmp_path):
    folder = models.add(tmp_path, "m", models.risk())
    real = tmp_path / "shared.pbtxt"
    real.write_text("max_batch_size: 2")
    real.chmod(0o640)
    link = folder / "config.pbtxt"
    link.unlink(missing_ok=True)
    link.symlink_to("../shared.pbtxt")
    bare.rows("tune", folder / "1/model.onnx", *QUICK, *ANY_LATENCY)
    assert link.is_symlink()
    assert "intra_op_thread_count" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_model_that_cannot_batch(bare, serve, tmp_path):
    model = models.write(tmp_path / "pair.onnx", models.arithmetic())
    out, _ = bare.run("tune", model, *QUICK, *ANY_LATENCY, "--format", "pretty", cwd=tmp_path)
    assert b"p99" in out
    folder = models.add(tmp_path / "models", "pair", {}, (tmp_path / "config.pbtxt").read_text())
    models.write(folder / "1" / model.name, model.read_bytes())
    client = Client(serve("--model-repository", tmp_path / "models", analyzer=None))
    a = np.float32([1, 2])
    assert client.run("pair", {"a": a, "b": a}, "sum").tolist() == [2, 4]


def test_an_impossible_budget_writes_nothing(bare, tmp_path):
    model, output = models.write(tmp_path / "risk.onnx", models.risk()), tmp_path / "out.pbtxt"
    out, err = bare.run("tune", model, *QUICK, "--p99", "0.001", "--output", output, status=1)
    assert parse_lines(out) and not any(row["best"] for row in parse_lines(out))
    assert "p99" in err or "budget" in err
    assert not output.exists()


def test_a_damaged_model_is_named(bare, tmp_path):
    model = models.write(tmp_path / "坏.onnx", b"junk")
    assert "坏.onnx" in bare.run("tune", model, *QUICK, status=1, cwd=tmp_path)[1]
    assert not (tmp_path / "config.pbtxt").exists()
