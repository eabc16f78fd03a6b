"""`xiyi finetune`, on a tiny seeded model."""

import json
import tomllib
from random import Random

import pytest
import torch
from conftest import CPU, KERNELS, ROOT, filler, train

from xiyi_training import trainer
from xiyi_training.adapter import Adapter
from xiyi_training.base import Base
from xiyi_training.calibration import fit_class_factor, fit_span_scale
from xiyi_training.export import general_texts
from xiyi_training.libraries import LIBRARIES
from xiyi_training.mixture import plain_spans, read_folders
from xiyi_training.parts import Classifier, Extractor
from xiyi_training.products import freeze_in_fp32
from xiyi_training.prompts import Ancestor, Prompter
from xiyi_training.recipes import ClassRecipe
from xiyi_training.rows import ClassRow, Label, SpanRow

A, B = Label(("甲",)), Label(("乙",))


def write_rows(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def span_rows(count, seed):
    random, spans = Random(seed), [{"type": "物", "text": "ab"}]
    return [{"text": f"{filler(random)}ab{filler(random)}", "spans": spans} for _ in range(count)]


@pytest.fixture
def start(tiny):
    return tiny / "adapter.safetensors"


@pytest.fixture
def finetune(xiyi, start, tmp_path):
    def run(rows, *words, output=tmp_path / "new", **options):
        data = write_rows(tmp_path / "rows.jsonl", rows)
        call = ("finetune", "--data", data, "--adapter", start, "--output", output)
        return xiyi(*call, "--threads", "1", *words, **options)

    return run


def test_twenty_span_rows_are_all_judged_and_all_learnt(finetune, xiyi, tmp_path):
    rows = [row | {"model_labelled": True} for row in span_rows(20, 4)]
    report = finetune(rows, "--epochs", "50")
    assert report["trained_rows"] == report["after"]["rows"] == 20
    assert report["before"]["exact"]["f1"] < 0.5 < 0.8 < report["after"]["exact"]["f1"]
    assert (report["folds"], report["objections"]) == (3, [])
    assert not list(tmp_path.glob("new.*"))
    assert len(list(tmp_path.glob("cache/adapter-int8-*.lock"))) == 1
    others = write_rows(tmp_path / "others.jsonl", span_rows(30, 5))
    assert xiyi("eval", others, "--adapter", tmp_path / "new")["exact"]["f1"] > 0.8


def test_an_adapter_that_fails_the_test_rows_replaces_nothing(finetune, start, tmp_path):
    # They mark other words than the training rows do.
    test = [
        {"text": f"ab{'的' * n}好", "spans": [{"type": "物", "text": "好"}]} for n in range(1, 9)
    ]
    (tmp_path / "new").write_bytes(start.read_bytes())
    call = ("--test", write_rows(tmp_path / "test.jsonl", test), "--epochs", "40")
    assert "no adapter was written: it scores no higher" in finetune(
        span_rows(20, 4), *call, status=1
    )
    assert (tmp_path / "new").read_bytes() == start.read_bytes()
    assert not list(tmp_path.glob("new.*"))


def test_too_few_rows_are_refused_before_training(finetune, tmp_path):
    rows = [{"text": "商品" * n, "label": "退款"} for n in range(1, 5)]
    told = finetune(rows, "--labels", "退款,商品", status=1, trainer="false")
    assert "it takes 5 to show a gain" in told
    assert "--examples FILE" in told
    assert not list(tmp_path.glob("new*"))


def test_corrections_of_one_class_are_refused(finetune, xiyi, start, tmp_path):
    labels = ("--labels", "退款,商品,甲")
    rows = [{"text": f"{'好' * n}的", "label": "退款"} for n in range(1, 25)]
    data = write_rows(tmp_path / "all.jsonl", rows)
    mistakes = xiyi("eval", data, *labels, "--adapter", start, "--mistakes", "8")["mistakes"]
    assert len(mistakes) == 8
    told = finetune([rows[m["line"] - 1] for m in mistakes], *labels, status=1, trainer="false")
    assert "every row is a correction" in told
    assert 'these classes have no rows, and might be lost unnoticed: "商品", "甲"' in told
    assert not list(tmp_path.glob("new*"))


def test_a_class_is_learnt_from_replayed_rows(tiny, start, tmp_path, xiyi, monkeypatch):
    random, names = Random(1), ["退款", "商品"]
    rows, replay = (
        write_rows(
            tmp_path / f"{name}.jsonl",
            [
                {"text": filler(random) + name, "choices": names, "classes": [name]}
                for _ in range(40)
            ],
        )
        for name in names
    )
    monkeypatch.setattr(ClassRecipe, "rate", 5e-3)
    train(
        *("finetune", "--rows", rows, "--replay", replay, "--test", rows, "--epochs", 15),
        *("--start", start, "--model", tiny, "--output", tmp_path / "new", "--threads", 1),
    )
    for name in names:
        call = ("classify", f"甲好{name}", "--labels", "退款,商品", "--adapter", tmp_path / "new")
        assert xiyi(*call)["results"][0]["type"] == name


def test_wrong_calls(finetune, tiny, start, tmp_path):
    rows, data = span_rows(20, 4), tmp_path / "rows.jsonl"
    for precious in (data, tmp_path, tiny / "model.safetensors"):
        assert "is not an adapter" in finetune(rows, output=precious, status=2)
    assert "is the adapter" in finetune(rows, output=start, status=2)
    assert "no row is left" in finetune(rows, "--test", data, status=2)
    for flag in ("--examples", "--nearest", "--ask-below", "--save-examples", "--upstream"):
        assert flag in finetune(rows, flag, "1", status=2)


def test_a_killed_trainer_leaves_its_checkpoint(finetune, tmp_path):
    killed = tmp_path / "killed"
    killed.write_text(f"#!/bin/sh\ntouch '{tmp_path}/new.xiyi-training/checkpoint'; kill -9 $$")
    killed.chmod(0o700)
    assert "signal 9" in finetune(span_rows(20, 4), trainer=killed, status=1)
    assert [path.name for path in tmp_path.glob("new*/*")] == ["checkpoint"]


def test_interrupted_folds_end_as_whole_ones_do(tiny, start, tmp_path, monkeypatch):
    def run(name, epochs=8):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        call = ["finetune", "--start", start, "--model", tiny, "--kernels", KERNELS]
        for fold in "ab":
            rows = [
                {"text": f"{'的' * n}{fold}好", "labels": {"物": [[n, n + 1]]}} for n in range(8)
            ]
            call += ["--rows", write_rows(folder / f"{fold}.jsonl", rows)]
        train(*call, "--epochs", epochs, "--output", folder / "all.safetensors")
        return {path.name: Adapter.load(path) for path in folder.glob("*.safetensors")}

    step, steps, stop = trainer.Trainer.step, [], None

    def step_or_stop(self, workers):
        if (self.checkpoint.stem, self.done) == stop:
            raise KeyboardInterrupt
        steps.append((self.checkpoint.stem, self.done))
        return step(self, workers)

    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(trainer.Trainer, "step", step_or_stop)
    whole, all_steps = run("whole"), list(steps)
    run("resumed", epochs=2)  # What other settings have left is not taken up.
    steps.clear()
    stop = ("without-b", 1)
    with pytest.raises(KeyboardInterrupt):
        run("resumed")
    stop = None
    resumed = run("resumed")
    assert steps == all_steps
    assert len(whole) == 3
    for name, adapter in whole.items():
        torch.testing.assert_close(adapter.tensors, resumed[name].tensors, atol=0, rtol=0)
        assert adapter.metadata == resumed[name].metadata


def test_cached_layers_give_the_same_scores(tiny, start):
    adapter, base, prompter = Adapter.load(start), Base.load(tiny, CPU), Prompter(tiny)
    adapter.metadata |= {"classify_separate_layers": "2", "extract_separate_layers": "1"}
    extractor = Extractor(base, adapter, freeze_in_fp32, CPU)
    classifier = Classifier(base, adapter, freeze_in_fp32, CPU)
    texts = ("商品退款的好", "好")
    spans = [
        prompter.for_spans(t, [("甲乙", [(0, 1)]), ("丙", [])], [Ancestor("丁", "好", None)])
        for t in texts
    ]
    classes = [prompter.for_classes(t, [("甲乙", True), ("丙", False)]) for t in texts]
    for model, prompts in ((extractor, spans), (classifier, classes)):
        plain = model.loss(prompts)
        model.encoder.fix_separate_layers()
        torch.testing.assert_close(model.loss(prompts), plain, atol=1e-3, rtol=1e-4)
        assert model.encoder.fixed_state.cache_info().hits > 0


def test_an_unknown_label_is_not_taught_as_absent(tiny, start):
    model = Extractor(Base.load(tiny, CPU), Adapter.load(start), freeze_in_fp32, CPU)

    def loss(*unknown):
        row = SpanRow("商品的好", (A, B), {}, unknown=unknown)
        return model.loss([plain_spans(Prompter(tiny), row)])

    assert loss() > loss(B) > loss(A, B) == 0


def test_calibration_follows_many_rows_and_stays_near_the_usual_for_few():
    random = Random(0)
    margins = [random.uniform(0, 10) for _ in range(4000)]
    right = [random.random() < torch.tensor(m / 5).sigmoid().item() for m in margins]
    spans = [(m + 4, r) for m, r in zip(margins, right, strict=True)]
    assert fit_span_scale(spans, 4, 0.5) == pytest.approx(0.2, abs=0.03)
    assert fit_span_scale([], 4, 0.5) == pytest.approx(0.5)
    assert fit_span_scale([(5, True)], 4, 0.5) < 0.6
    classes = [
        (ClassRow("", (A, B), (A if r else B,)), [m, 0])
        for m, r in zip(margins, right, strict=True)
    ]
    assert fit_class_factor(classes) == pytest.approx(0.2, abs=0.03)


def test_the_general_texts_are_those_of_the_training_rows():
    lines = list(general_texts(read_folders([ROOT / "training/data/train"])))
    assert (ROOT / "assets/general_texts.tsv").read_text().splitlines() == lines


def test_the_extra_installs_what_the_trainer_needs():
    package, training = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "training")
    )
    always = {need.partition(">")[0] for need in package["dependencies"]}
    more = [need for need in training["dependencies"] if need not in always]
    assert package["optional-dependencies"]["finetune"] == more
    assert tuple(name.partition(">")[0] for name in training["dependencies"]) == LIBRARIES
