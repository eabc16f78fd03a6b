"""On a tiny seeded model, with the engine as the judge of what the trainer writes."""

from random import Random

import pytest
import torch
from conftest import CPU, KERNELS, filler, read_lines, train

from xiyi_training import trainer
from xiyi_training.adapter import Adapter
from xiyi_training.base import Base, fetch_default
from xiyi_training.calibration import fit_spans
from xiyi_training.parts import Classifier, Extractor
from xiyi_training.products import freeze_in_fp32, freezer_in_int8
from xiyi_training.prompts import Prompter
from xiyi_training.rows import DataError


def write_task(path, rows, seed):
    """Spans that begin inside the token 商品, and classes told apart by one word."""
    random = Random(seed)
    spans = [f"{filler(random)}商{{物|品a}}{filler(random)}" for _ in range(rows)]
    classes = [
        f"{name} | {filler(random)}{name}" for name in random.choices(["退款", "商品"], k=rows)
    ]
    tasks = [("labels", ["物"], spans), ("classes", ["退款", "商品"], classes)]
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "".join(
            f"[[tasks]]\n{key} = {names!r}\nrows = '''\n{chr(10).join(lines)}\n'''\n"
            for key, names, lines in tasks
        )
    )


def test_an_adapter_trained_from_nothing_answers_in_the_engine(tiny, tmp_path, xiyi):
    write_task(tmp_path / "train/a.toml", 100, 1)
    write_task(tmp_path / "dev/a.toml", 20, 2)
    adapter = tmp_path / "adapter"
    train(
        *("train", "--data", tmp_path / "train", "--dev", tmp_path / "dev", "--output", adapter),
        *("--model", tiny, "--kernels", KERNELS, "--epochs", 12, "--step-tokens", 400),
        *("--extract-rate", 5e-3, "--classify-rate", 5e-3),
    )
    (span,) = xiyi("extract", "好的商品a丙", "--schema", '["物"]', "--adapter", adapter)["results"]
    assert span["text"] == "品a"
    for name in ("退款", "商品"):
        row = xiyi("classify", f"甲好{name}", "--labels", "退款,商品", "--adapter", adapter)
        assert row["results"][0]["type"] == name
    assert not list(tmp_path.glob("adapter.*"))


def test_an_interrupted_run_ends_as_a_whole_one_does(tiny, tmp_path, monkeypatch):
    write_task(tmp_path / "train/a.toml", 30, 1)
    call = ("train", "--data", tmp_path / "train", "--model", tiny, "--kernels", KERNELS)
    call += ("--step-tokens", 100, "--output")
    train(*call, tmp_path / "whole", "--threads", 1)

    step = trainer.Trainer.step

    def step_or_stop(self, workers):
        if self.model.name == "classify" and self.done == 2:
            raise KeyboardInterrupt
        return step(self, workers)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
        patch.setattr(trainer.Trainer, "step", step_or_stop)
        train(*call, tmp_path / "resumed", "--threads", 2)
    with pytest.raises(DataError, match="other data or settings"):
        train(*call, tmp_path / "resumed", "--seed", 1)
    train(*call, tmp_path / "resumed", "--threads", 2)
    whole, resumed = (Adapter.load(tmp_path / name).tensors for name in ("whole", "resumed"))
    torch.testing.assert_close(whole, resumed, atol=0, rtol=0)


def test_int8_gives_the_gradient_of_fp32(tiny):
    base, adapter = Base.load(tiny, CPU), Adapter.load(tiny / "adapter.safetensors")
    prompts = [Prompter(tiny).for_classes("商品好的", [("退款", True), ("甲", False)])]
    gradients = []
    for freeze in (freeze_in_fp32, freezer_in_int8(KERNELS)):
        model = Classifier(base, adapter, freeze, CPU)
        parts = torch.autograd.grad(model.loss(prompts), list(model.parameters.values()))
        gradients.append(torch.cat([part.flatten() for part in parts]))
    assert 0.99 < torch.cosine_similarity(*gradients, dim=0) < 1


def test_the_engine_reads_an_upgraded_adapter_and_its_calibration(tiny, tmp_path, xiyi):
    adapter = Adapter.load(tiny / "adapter.safetensors")
    adapter.metadata |= {"classify_scale": "0.5", "classify_offset": "0.25"}
    adapter.metadata |= {"extract_scale": "0.5", "extract_offset": "-2.5"}
    adapter.save(tmp_path / "new")

    def logits(*task):
        return (
            torch.tensor([result["confidence"] for result in row["results"]]).logit()
            for path in (tiny / "adapter.safetensors", tmp_path / "new")
            for row in [xiyi(*task, "商品退款的好", "--adapter", path, "--precision", "fp32")]
        )

    old, new = logits("classify", "--labels", "甲", "--threshold", "0")
    torch.testing.assert_close(new, old / 2 + 0.25, atol=0.02, rtol=0)
    old, new = logits("extract", "--schema", '["甲"]', "--threshold", "0", "--top", "2")
    assert len(old) > 0
    torch.testing.assert_close(new, old / 2, atol=0.02, rtol=0)


def test_the_engine_keeps_labels_apart_as_the_trainer_does(tiny, tmp_path, xiyi):
    adapter = Adapter.load(tiny / "adapter.safetensors")
    adapter.metadata |= {"classify_separate_layers": "2", "extract_separate_layers": "1"}
    adapter.save(path := tmp_path / "new")
    adapter, base, prompter = Adapter.load(path), Base.load(tiny, CPU), Prompter(tiny)
    text, options = "商品退款的好", ("--adapter", path, "--precision", "fp32", "--threshold", "0")

    prompt = prompter.for_classes(text, [("甲乙", False)])
    score = Classifier(base, adapter, freeze_in_fp32, CPU).scores([prompt])
    (result,) = xiyi("classify", text, "--labels", "甲乙", *options)["results"]
    assert result["confidence"] == pytest.approx(score.sigmoid().item(), abs=2e-4)

    prompt = prompter.for_spans(text, [("甲乙", [])])
    scores = Extractor(base, adapter, freeze_in_fp32, CPU).scores([prompt])
    edges = torch.minimum(scores.starts[0, 0, :, None], scores.ends[0, 0])
    tokens = list(prompt.edge_tokens)
    best = torch.minimum(edges, scores.pairs[0])[tokens][:, tokens].sub(5).sigmoid().triu().max()
    results = xiyi("extract", text, "--schema", '["甲乙"]', *options)["results"]
    assert max(r["confidence"] for r in results) == pytest.approx(best.item(), abs=2e-4)


def test_span_calibration_recovers_a_known_slope():
    random = Random(0)
    scores = [random.uniform(-6, 14) for _ in range(20_000)]
    judged = [(s, random.random() < torch.tensor((s - 4) / 2).sigmoid().item()) for s in scores]
    scale, offset = fit_spans(judged, sum(right for _, right in judged))
    assert scale == pytest.approx(0.5, abs=0.1)
    assert -offset / scale == pytest.approx(3.5, abs=0.6)


def test_scores_are_the_references_on_the_real_model(shared):
    try:
        base = Base.load(fetch_default(), CPU)
    except OSError as error:
        pytest.skip(f"the default model cannot be downloaded: {error}")
    adapter = Adapter.load(shared / "default-model/adapter.safetensors")
    prompter = Prompter(base.folder)

    rows = read_lines(shared / "default-model/classify.jsonl")[:3]
    prompts = [prompter.for_classes(r["text"], [(w, False) for w in r["wordings"]]) for r in rows]
    scores = Classifier(base, adapter, freeze_in_fp32, CPU).scores(prompts)
    for row, found in zip(rows, scores.tolist(), strict=True):
        assert found[: len(row["scores"])] == pytest.approx(row["scores"], abs=5e-3)

    rows = [r for r in read_lines(shared / "default-model/extract.jsonl") if "first_pass" in r]
    prompts = [prompter.for_spans(r["text"], [(k, []) for k in r["schema"]]) for r in rows]
    scores = Extractor(base, adapter, freeze_in_fp32, CPU).scores(prompts)
    for row, prompt, starts in zip(rows, prompts, scores.starts, strict=True):
        expected = [score for score in row["first_pass"]["start"][0] if score is not None]
        assert prompt.positions == row["first_pass"]["positions"]
        found = starts[0, list(prompt.edge_tokens)] - 5
        assert found.tolist() == pytest.approx(expected, abs=5e-3)
