"""The answers of the command, and how far they are from those of transformers.

Each *_error function asserts what must be exact, and returns the largest difference in the rest.
"""

import json

import torch
import transformers
from conftest import Command
from sentence_transformers import CrossEncoder, SentenceTransformer

IN_FP32 = {"model_kwargs": {"dtype": torch.float32}, "device": "cpu"}


class Ours:
    """The command, with one model at one precision."""

    def __init__(self, model, precision, **environment):
        self.command = Command("--model", model, "--precision", precision, **environment)

    def rows(self, job, texts, *options, pairs=None):
        rows = [{"id": index, "text": text} for index, text in enumerate(texts)]
        if pairs:
            rows = [row | {"second": pair} for row, pair in zip(rows, pairs, strict=True)]
            options += ("--pair-column", "second")
        lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
        call = (job, "--input", "-", "--input-format", "jsonl", *options)
        answers = sorted(self.command.rows(*call, stdin=lines), key=lambda row: row["id"])
        assert [row["text"] for row in answers] == texts
        return answers

    def entities(self, texts):
        """The confidence of each, by its text's index, its type, its start and its end."""
        return {
            (row["id"], each["type"], each["start"], each["end"]): each["confidence"]
            for row in self.rows("extract", texts)
            for each in row["results"]
        }

    def embeddings(self, texts, *options):
        return torch.tensor([row["embedding"] for row in self.rows("embed", texts, *options)])

    def scores(self, query, texts, *options):
        rows = self.rows("rerank", texts, "--query", query, *options)
        return torch.tensor([row["score"] for row in rows])


def largest_difference(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), sorted(found.keys() ^ expected.keys())
        found, expected = [found[key] for key in expected], list(expected.values())
    found, expected = torch.as_tensor(found), torch.as_tensor(expected)
    assert found.shape == expected.shape
    return (found - expected).abs().max().item()


def assert_same_tokens(ours, folder, texts):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for text, row in zip(texts, ours.rows("tokenize", texts), strict=True):
        expected = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        assert row["ids"] == expected.input_ids, text
        assert list(map(tuple, row["offsets"])) == expected.offset_mapping, text


def classes_error(ours, folder, texts, pairs=None):
    """Of every label's confidence, and of its logit."""
    classify = transformers.pipeline("text-classification", str(folder), dtype=torch.float32)
    labels = str(classify.model.config.num_labels)
    inputs = texts
    if pairs:
        inputs = [{"text": a, "text_pair": b} for a, b in zip(texts, pairs, strict=True)]

    errors = []
    for raw, function in (([], None), (["--raw-scores"], "none")):
        rows = ours.rows("classify", texts, "--top", labels, "--threshold=0", *raw, pairs=pairs)
        answers = classify(inputs, top_k=None, function_to_apply=function)
        for row, answer in zip(rows, answers, strict=True):
            found = {each["type"]: each["confidence"] for each in row["results"]}
            assert list(found.values()) == sorted(found.values(), reverse=True)
            errors.append(largest_difference(found, {x["label"]: x["score"] for x in answer}))
    return max(errors)


def entities_error(ours, folder, texts):
    tag = transformers.pipeline(
        "token-classification", str(folder), aggregation_strategy="first", dtype=torch.float32
    )
    expected = {}
    for index, (text, entities) in enumerate(zip(texts, tag(texts), strict=True)):
        for entity in entities:
            # xiyi leaves out the spaces that a tokenizer may count as a part of a word.
            span = text[entity["start"] : entity["end"]]
            start = entity["end"] - len(span.lstrip())
            if span.strip():
                key = index, entity["entity_group"], start, start + len(span.strip())
                expected[key] = float(entity["score"])
    assert len(expected) >= len(texts) / 2, "too few entities to judge by"
    return largest_difference(ours.entities(texts), expected)


def embeddings_error(ours, folder, texts, **prompt):
    """sentence-transformers pools a model that is not its own by the mean."""
    expected = SentenceTransformer(str(folder), **IN_FP32).encode(texts, batch_size=4, **prompt)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in prompt.items()]
    return largest_difference(ours.embeddings(texts, *options), expected)


def scores_error(ours, folder, query, texts):
    """Of the scores, which xiyi always gives between 0 and 1, and of the logits."""
    predict = CrossEncoder(str(folder), **IN_FP32).predict
    pairs = [(query, text) for text in texts]
    return max(
        largest_difference(ours.scores(query, texts, *raw), predict(pairs, activation_fn=function))
        for raw, function in (([], torch.nn.Sigmoid()), (["--raw-scores"], torch.nn.Identity()))
    )
