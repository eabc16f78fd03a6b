import pytest
from conftest import parse_lines

import xiyi

TEXT = "快递三天还没揽收"
LABELS = ["发票", "物流", "其他"]


@pytest.fixture(scope="module")
def classifier(tiny_settings):
    return xiyi.pipeline("zero-shot-classification", **tiny_settings, device=-1, batch_size=8)


def test_scores_are_as_transformers_gives_them(classifier):
    answer = classifier(TEXT, candidate_labels=LABELS)
    assert list(answer) == ["sequence", "labels", "scores"] and answer["sequence"] == TEXT
    assert sorted(answer["labels"]) == sorted(LABELS)
    assert answer["scores"] == sorted(answer["scores"], reverse=True)
    assert sum(answer["scores"]) == pytest.approx(1)

    apart = classifier(TEXT, LABELS, multi_label=True)
    assert sum(apart["scores"]) != pytest.approx(1)
    assert 0 < classifier(TEXT, ["物流"])["scores"][0] < 1
    assert classifier("", LABELS)["scores"] == pytest.approx([1 / 3] * 3, abs=0.3)


def test_arguments_are_as_transformers_takes_them(classifier):
    answer = classifier(TEXT, LABELS)
    assert classifier(sequences=TEXT, candidate_labels="发票, 物流,其他,") == answer
    assert classifier([TEXT], tuple(LABELS), hypothesis_template="这是{}。", batch_size=2) == [
        answer
    ]
    assert next(classifier(iter([TEXT]), LABELS)) == answer
    odd = ["a>b", "甲（乙）", "a>b", 3]
    assert sorted(map(str, classifier(TEXT, odd)["labels"])) == sorted(map(str, odd))
    with pytest.raises(ValueError, match="label"):
        classifier(TEXT, [])
    with pytest.raises(TypeError, match="multi_lable"):
        classifier(TEXT, LABELS, multi_lable=True)


def test_a_dataset_that_only_has_items_gives_an_iterator(classifier):
    class KeyDataset:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return f"{TEXT}{index}"

    assert list(classifier(KeyDataset(), LABELS)) == classifier([TEXT + "0", TEXT + "1"], LABELS)


def test_the_pipelines_own_arguments_are_its_calls_defaults(classifier, tiny_settings):
    call = {"candidate_labels": LABELS, "multi_label": True, "hypothesis_template": "{}"}
    bound = xiyi.pipeline(
        "zero-shot-classification",
        **tiny_settings,
        **call,
        device_map="auto",
        token=True,
        model_kwargs={},
    )
    assert bound(TEXT) == classifier(TEXT, **call)


def test_the_real_model_by_its_hubs_name(default_model):
    name = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    assert (
        xiyi.pipeline("zero-shot-classification", model=name)(TEXT, LABELS)["labels"][0] == "物流"
    )


def test_rex_gives_the_commands_paths(tiny, request, tmp_path):
    rex = xiyi.pipeline(
        "rex-uninlu", model=tiny / "rex", model_revision="v1.2.1", cache_dir=tmp_path
    )
    command = type(request.getfixturevalue("xiyi"))(
        "--model", tiny / "rex", XIYI_CACHE_DIR=tmp_path
    )
    text = "[CLASSIFY]" + TEXT
    (row,) = command.rows("extract", text, "--format", "rex", "--schema", '{"甲":null,"乙":null}')
    assert row["output"] and rex(input=text, schema={"甲": None, "乙": None}) == {
        "output": row["output"]
    }


def test_rex_gives_upstreams_paths(shared, tmp_path):
    rex = xiyi.pipeline(
        "rex-uninlu", shared / "rex-tiny/model", precision="fp32", cache_dir=tmp_path
    )
    cases = [
        c for c in parse_lines((shared / "rex-tiny/cases.jsonl").read_bytes()) if not c["quirks"]
    ]
    assert [rex(case["text"], case["schema"]) for case in cases] == [
        {"output": case["output"]} for case in cases
    ]
