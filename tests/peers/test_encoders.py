"""Users' own encoders against transformers and sentence-transformers, through the command.

tests/peers/run installs those, and runs these.
"""

import pytest
from conftest import parse_lines

pytestmark = pytest.mark.slow
pytest.importorskip("sentence_transformers", reason="run by tests/peers/run")

import encoder_answers as answers  # noqa: E402
import torch  # noqa: E402
from huggingface_hub import snapshot_download  # noqa: E402
from seeded_encoders import FAMILIES, save_embedder, save_encoder  # noqa: E402

TOLERANCE = 1e-3

ENGLISH = [
    "Ann sent the parcel to Oslo in May",
    "Is it late, or lost? I don't know.",
    "a",
    "The café on Pier 39 is well-known and dear, Bo said.",
]
CHINESE = ["快递三天还没到北京。", "Ann 的快递，3天"]
TEXTS = ENGLISH + CHINESE
SECONDS = ["the parcel is in Oslo", "no", "and then?", "it is dear", "快递没到", "to Ann"]
TOO_LONG = "Ann wrote twice, and nobody answered. " * 6
CLASSIFIERS = {
    "single-label": {"id2label": dict(enumerate(["bad", "fair", "good"]))},
    "multi-label": {"num_labels": 5, "problem_type": "multi_label_classification"},
    "regression": {"num_labels": 1, "problem_type": "regression"},
}
TAGS = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))

every_family = pytest.mark.parametrize("family", FAMILIES)
both_formats = pytest.mark.parametrize("weights", ["safetensors", "bin"])


@pytest.fixture
def in_fp32(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return lambda folder: answers.Ours(folder, "fp32", XIYI_CACHE_DIR=cache)


@every_family
def test_seeded_tokens(family, in_fp32, tmp_path):
    save_encoder(tmp_path, family, "")
    answers.assert_same_tokens(in_fp32(tmp_path), tmp_path, [*TEXTS, TOO_LONG, " a  b\n🙂 "])


@every_family
@both_formats
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_seeded_classes_of_texts_and_pairs(family, weights, kind, in_fp32, tmp_path):
    save_encoder(tmp_path, family, "ForSequenceClassification", weights, **CLASSIFIERS[kind])
    for pairs in (None, SECONDS):
        assert answers.classes_error(in_fp32(tmp_path), tmp_path, TEXTS, pairs) < TOLERANCE


@every_family
@both_formats
@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
def test_seeded_entities(family, weights, in_fp32, tmp_path):
    save_encoder(tmp_path, family, "ForTokenClassification", weights, id2label=TAGS)
    # Except with WordPiece, transformers reads a run of Chinese as one word. xiyi does not.
    texts = TEXTS if "BertTokenizer" in FAMILIES[family][2] else ENGLISH
    assert answers.entities_error(in_fp32(tmp_path), tmp_path, texts) < TOLERANCE


@every_family
@both_formats
def test_seeded_rerankers(family, weights, in_fp32, tmp_path):
    save_encoder(tmp_path, family, "ForSequenceClassification", weights, num_labels=1)
    error = answers.scores_error(in_fp32(tmp_path), tmp_path, "Where is it?", [*TEXTS, TOO_LONG])
    assert error < TOLERANCE


@every_family
@both_formats
@pytest.mark.parametrize("head", ["", "ForMaskedLM"])
def test_seeded_bare_models_are_pooled_by_the_mean(family, weights, head, in_fp32, tmp_path):
    save_encoder(tmp_path, family, head, weights)
    assert answers.embeddings_error(in_fp32(tmp_path), tmp_path, [*TEXTS, TOO_LONG]) < TOLERANCE


@pytest.mark.parametrize("weights", ["safetensors", "shards", "bin", "old-bin"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_seeded_files_of_every_form(weights, dtype, in_fp32, tmp_path):
    save_encoder(tmp_path, "bert", "ForSequenceClassification", weights, dtype)
    assert answers.classes_error(in_fp32(tmp_path), tmp_path, TEXTS) < TOLERANCE


@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize(
    "pooling",
    ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken", ("mean", "cls")],
    ids=str,
)
def test_seeded_poolings_and_prompts(pooling, include_prompt, in_fp32, tmp_path):
    folder = save_embedder(tmp_path, "bert", pooling, include_prompt)
    for prompt in ({}, {"prompt_name": "query"}, {"prompt": "in Oslo, "}):
        error = answers.embeddings_error(in_fp32(folder), folder, [*TEXTS, TOO_LONG], **prompt)
        assert error < TOLERANCE, prompt


@every_family
@pytest.mark.parametrize("after", [("normalize",), ("tanh", "linear", "normalize"), ("linear",)])
def test_seeded_embedders_with_further_modules(family, after, in_fp32, tmp_path):
    folder = save_embedder(tmp_path, family, "mean", False, after, 48, default_prompt_name="query")
    for prompt in ({}, {"prompt_name": "passage"}):
        error = answers.embeddings_error(in_fp32(folder), folder, [*TEXTS, TOO_LONG], **prompt)
        assert error < TOLERANCE, prompt


TAGGER = "dslim/bert-base-NER"
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# With the languages that each reads.
EMBEDDERS = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": ("en", "zh"),
    "intfloat/e5-small-v2": ("en",),
    "google-bert/bert-base-multilingual-cased": ("en", "zh"),
    "google-bert/bert-base-chinese": ("zh",),
    "FacebookAI/roberta-base": ("en",),
    "FacebookAI/xlm-roberta-base": ("en", "zh"),
}
SAMPLES = {
    "en": {"ntrex": "en", "wmt22_enzh": "en"},
    "zh": {"tnews": "text", "eprstmt": "text", "msra": "text"},
}
FILES = ["*.json", "vocab.txt", "merges.txt", "sentencepiece.bpe.model", "model.safetensors"]


@pytest.fixture(scope="module")
def real_texts(shared):
    def read(count, *languages):
        """Equally many of each sample, from all through it."""
        samples = [sample for language in languages for sample in SAMPLES[language].items()]
        texts = []
        for name, column in samples:
            rows = parse_lines((shared / f"eval/{name}.jsonl").read_bytes())
            each = count // len(samples)
            texts += [row[column] for row in rows[:: len(rows) // each][:each]]
        return texts

    return read


def downloaded(name):
    try:
        return snapshot_download(name, allow_patterns=FILES, ignore_patterns=["onnx/*"])
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")


def both_precisions(name):
    downloaded(name)
    return answers.Ours(name, "int8"), answers.Ours(name, "fp32")


@pytest.mark.parametrize("name", [TAGGER, CLASSIFIER, RERANKER, *EMBEDDERS])
def test_real_tokens(name, real_texts):
    texts = real_texts(1500, "en", "zh")
    answers.assert_same_tokens(answers.Ours(name, "fp32"), downloaded(name), texts)


@pytest.mark.parametrize("name", [TAGGER, CLASSIFIER, RERANKER, *EMBEDDERS])
def test_real_fp32(name, real_texts):
    model = answers.Ours(name, "fp32"), downloaded(name)
    texts = real_texts(25, *EMBEDDERS.get(name, ["en"]))
    if name == TAGGER:
        error = answers.entities_error(*model, texts)
    elif name == CLASSIFIER:
        error = answers.classes_error(*model, texts)
    elif name == RERANKER:
        error = answers.scores_error(*model, texts[0], texts)
    else:
        error = answers.embeddings_error(*model, texts)
    print(f"\n{name}: fp32 differs by at most {error:.1e} on {len(texts)} texts")
    assert error < TOLERANCE


def test_real_int8_keeps_the_entities(real_texts):
    texts = real_texts(600, "en")
    int8, fp32 = (ours.entities(texts).keys() for ours in both_precisions(TAGGER))
    print(f"\n{TAGGER}: int8 and fp32 share {len(int8 & fp32)} of {len(int8 | fp32)} entities")
    assert len(int8 & fp32) >= 0.99 * len(int8 | fp32) > 0


def test_real_int8_keeps_the_classes(real_texts):
    texts = real_texts(600, "en")
    int8, fp32 = (
        [row["results"][0]["type"] for row in ours.rows("classify", texts)]
        for ours in both_precisions(CLASSIFIER)
    )
    same = sum(a == b for a, b in zip(int8, fp32, strict=True))
    print(f"\n{CLASSIFIER}: int8 keeps {same} of {len(texts)} classes")
    assert len(set(fp32)) == 2
    assert same >= 0.99 * len(texts)


def test_real_int8_keeps_the_best_text(real_texts):
    """Each query is a sentence of news, and its texts are the ten that follow it."""
    news = real_texts(600, "en")[:300]
    groups = [(news[first], news[first + 1 : first + 11]) for first in range(0, 300, 25)]
    int8, fp32 = (
        torch.stack([ours.scores(query, texts, "--raw-scores") for query, texts in groups])
        for ours in both_precisions(RERANKER)
    )
    same = (int8.argmax(1) == fp32.argmax(1)).sum().item()
    error = answers.largest_difference(int8, fp32)
    print(f"\n{RERANKER}: int8 keeps {same} of {len(groups)} best texts; logits move {error:.2f}")
    assert same == len(groups)


@pytest.mark.parametrize("name", EMBEDDERS)
def test_real_int8_keeps_the_embeddings(name, real_texts):
    texts = real_texts(100, *EMBEDDERS[name])
    cosines = torch.cosine_similarity(*(ours.embeddings(texts) for ours in both_precisions(name)))
    print(f"\n{name}: int8's least cosine on {len(texts)} texts is {cosines.min():.4f}")
    assert cosines.min() >= 0.99
