"""The decoder against transformers. tests/peers/run installs that, and runs these."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

pytestmark = pytest.mark.slow
torch = pytest.importorskip("torch", reason="run by tests/peers/run")
transformers = pytest.importorskip("transformers", reason="run by tests/peers/run")

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = [
    "Translate into French: The parcel has not arrived yet.",
    "把“会议推迟到下周三”翻译成英文。",
    "List three uses of a kettle, in 12 words or fewer.\n\n  Thanks 🙂",
    "Explain in a few sentences why the sky is blue, and why sunsets are red. " * 3,
]
NEW_TOKENS = 24


def ask(folder, precision, *commands):
    lines = "".join(json.dumps(command) + "\n" for command in commands)
    call = [BUILD / "bin/decoder_probe", folder, precision, "2"]
    out = subprocess.run(call, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in out.split("\n") if line]


def logits_of(folder, precision, ids, file):
    ask(folder, precision, {"command": "logits", "ids": ids, "file": str(file)})
    return torch.frombuffer(bytearray(file.read_bytes()), dtype=torch.float32).view(len(ids), -1)


def seeded(kind, folder, tiny, dtype, **settings):
    torch.manual_seed(0)
    shape = {"vocab_size": 270, "hidden_size": 128, "intermediate_size": 320, "head_dim": 32}
    shape |= {"num_hidden_layers": 3, "num_attention_heads": 8, "num_key_value_heads": 2}
    config = kind.config_class(**shape, initializer_range=0.1, eos_token_id=264, **settings)
    model = kind(config)
    for name, weight in model.named_parameters():
        if "norm" in name:
            weight.data.normal_(1, 0.2)
    model.to(dtype).save_pretrained(folder, max_shard_size="300KB")
    shutil.copy(tiny / "hunyuan/tokenizer.json", folder)
    assert (folder / "model.safetensors.index.json").exists()
    return folder, [torch.randint(256, (size,)).tolist() for size in (1, 15, 16, 70, 200)]


@pytest.fixture(scope="module")
def smol():
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(SMOL, allow_patterns=["*.json", "model.safetensors"]))
    except OSError as error:
        pytest.skip(f"{SMOL} cannot be downloaded: {error}")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    chats = (f"<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n" for text in QUESTIONS)
    return folder, [tokenizer.encode(chat) for chat in chats]


@pytest.fixture(scope="module", params=["smol", "hunyuan", "llama3"])
def case(request, tiny, tmp_path_factory):
    """A folder, prompts for it, and transformers' model in fp32."""
    folder = tmp_path_factory.mktemp("model")
    if request.param == "smol":
        folder, prompts = request.getfixturevalue("smol")
    elif request.param == "hunyuan":
        rope = {"rope_type": "dynamic", "rope_theta": 10_000.0, "alpha": 1000.0, "factor": 1.0}
        kind, tied = transformers.HunYuanDenseV1ForCausalLM, {"tie_word_embeddings": True}
        folder, prompts = seeded(kind, folder, tiny, torch.bfloat16, rope_parameters=rope, **tied)
    else:
        rope = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0}
        rope |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 64}
        kind = transformers.LlamaForCausalLM
        folder, prompts = seeded(kind, folder, tiny, torch.float16, rope_parameters=rope)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return folder, prompts, model.requires_grad_(False)


def test_fp32_logits(case, tmp_path):
    folder, prompts, model = case
    ours = logits_of(folder, "fp32", prompts[-1], tmp_path / "logits")
    error = (ours - model(torch.tensor(prompts[-1:])).logits[0]).abs().max().item()
    print(f"\n{model.config.model_type}: logits differ by at most {error:.1e}")
    assert error < 1e-3


def test_greedy_tokens_alone_and_batched(case):
    folder, prompts, model = case
    ends = [model.config.eos_token_id, *([261] if model.config.vocab_size == 270 else [])]
    settings = {"do_sample": False, "max_new_tokens": NEW_TOKENS, "eos_token_id": ends}
    expected = [
        model.generate(ids := torch.tensor([prompt]), attention_mask=ids >= 0, **settings)[0]
        for prompt in prompts
    ]
    requests = [{"ids": prompt, "max_tokens": NEW_TOKENS} for prompt in prompts]

    def replies(precision, batch):
        (answers,) = ask(
            folder, precision, {"command": "play", "requests": requests, "batch": batch}
        )
        return [prompt + answer["ids"] for prompt, answer in zip(prompts, answers, strict=True)]

    assert replies("fp32", 1) == replies("fp32", 0) == [ids.tolist() for ids in expected]
    assert replies("int8", 1) == replies("int8", 0)


def test_a_chat_is_framed_and_tokenised_alike(smol):
    folder, prompts = smol
    plays = [
        {"command": "play", "requests": [{key: each, "max_tokens": 12} for each in inputs]}
        for key, inputs in (("text", QUESTIONS), ("ids", prompts))
    ]
    from_text, from_ids = (
        [answer["ids"] for answer in play] for play in ask(folder, "int8", *plays)
    )
    assert from_text == from_ids


def test_int8_keeps_the_real_models_choices(smol, tmp_path):
    """Of each next token of its own replies, which are what a user sees."""
    folder, prompts = smol
    requests = [{"ids": prompt, "max_tokens": 100} for prompt in prompts]
    (answers,) = ask(folder, "fp32", {"command": "play", "requests": requests})
    same = []
    for prompt, answer in zip(prompts, answers, strict=True):
        logits = logits_of(folder, "int8", prompt + answer["ids"][:-1], tmp_path / "logits")
        same += (logits[len(prompt) - 1 :].argmax(-1) == torch.tensor(answer["ids"])).tolist()
    print(f"\nint8 chooses fp32's token {sum(same)} times in {len(same)}")
    assert sum(same) >= 0.93 * len(same)
