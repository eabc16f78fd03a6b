"""write_seeds.py FOLDER: a few valid inputs for each fuzzer to start from."""

import base64
import io
import json
import re
import struct
import sys
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.append(str(TESTS / "cli"))
import torch_files  # noqa: E402
from seeds import office  # noqa: E402

TEXT = "\1商品没收到。Dr. Li paid ３.14，“好！”\r\ne\u0301㎡😡 undo " * 2


def checkpoints():
    tensor = {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]}
    header = json.dumps({"__metadata__": {"a": "b"}, "w": tensor, "v": tensor}).encode()
    data = struct.pack("<Q", len(header)) + header + struct.pack("<4f", 1, 2, 3, 4)
    yield data
    for container, protocol in (("zip", 2), ("old", 2), ("old", 5)):
        yield torch_files.from_safetensors(data, container, protocol)
    yield (
        '{"relative_attention":true,"share_att_key":true,"position_biased_input":false,'
        '"norm_rel_ebd":"layer_norm","pos_att_type":"c2p|p2c","position_buckets":256,'
        '"max_relative_positions":512,"conv_kernel_size":3,"layer_norm_eps":1e-7}'
    )


def gguf_files():
    def string(text):
        return struct.pack("<Q", len(text.encode())) + text.encode()

    def typed(value):
        if isinstance(value, list):
            elements = [typed(element) for element in value]
            head = struct.pack("<I", 9) + elements[0][:4] + struct.pack("<Q", len(value))
            return head + b"".join(element[4:] for element in elements)
        if isinstance(value, str):
            return struct.pack("<I", 8) + string(value)
        return (
            struct.pack("<Ii", 5, value) if isinstance(value, int) else struct.pack("<If", 6, value)
        )

    for name, pre in (("llama", "llama-bpe"), ("hunyuan-dense", "hunyuan-dense")):
        keys = {
            "general.architecture": name,
            f"{name}.block_count": 1,
            f"{name}.embedding_length": 256,
            f"{name}.feed_forward_length": 256,
            f"{name}.context_length": 64,
            f"{name}.attention.head_count": 4,
            f"{name}.attention.layer_norm_rms_epsilon": 1e-5,
            f"{name}.rope.freq_base": 1e4,
            f"{name}.rope.scaling.type": "none",
            "tokenizer.ggml.model": "gpt2",
            "tokenizer.ggml.pre": pre,
            "tokenizer.ggml.tokens": ["a", "b", "ab", "<s>", "é"],
            "tokenizer.ggml.token_type": [1, 1, 1, 3, 4],
            "tokenizer.ggml.merges": ["a b"],
            "tokenizer.ggml.eos_token_id": 3,
        }
        tensors = [
            ("rope_freqs.weight", 32, 0),
            ("q8", 96, 8),
            *((f"k{k}", 256, k) for k in (12, 13, 14)),
        ]
        header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(keys))
        header += b"".join(string(key) + typed(value) for key, value in keys.items())
        for index, (tensor, size, kind) in enumerate(tensors):
            header += string(tensor) + struct.pack("<IQIQ", 1, size, kind, 224 * index)
        yield header + bytes(-len(header) % 32) + b"\x3c" * (224 * len(tensors))


def tokenizers():
    special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    yield "\n".join([*special, "un", "##do", "商", "e"]) + TEXT
    # One rule, from "\n" to "ab": the root, the key's only byte, and its value.
    units = [1 << 10] + [0] * 10 + [1 << 10 | 0x100 | 10]
    units[10] = 1 << 31
    table = base64.b64encode(struct.pack("<13I", 48, *units) + b"ab\0").decode()
    tokenizer = {
        "added_tokens": [{"id": 1}],
        "normalizer": {"normalizers": [{"type": "Precompiled", "precompiled_charsmap": table}]},
        "model": {"type": "Unigram", "vocab": [[p, -1.5] for p in [*special, "▁", "商品", "a"]]},
    }
    yield json.dumps(tokenizer) + TEXT

    # Folders. A file's digit is its place in kTokenizerFiles.
    added = {"content": "do", "lstrip": True, "rstrip": True, "single_word": True}
    config = {"do_lower_case": True, "added_tokens_decoder": {"9": added}}
    yield f"\x021{json.dumps(config)}\x024" + "\n".join([*special, "un", "##do", "商"]) + TEXT
    vocabulary = json.dumps({piece: i for i, piece in enumerate(["u", "n", "Ġ", "un", "Ġun"])})
    roberta = '{"tokenizer_class": "RobertaTokenizer", "add_prefix_space": true}'
    yield f'\x021{roberta}\x023{{"do": 5}}\x025{vocabulary}\x026u n\nĠ un' + TEXT
    for name, digit in (("XLMRobertaTokenizer", 8), ("DebertaV2Tokenizer", 7)):
        pieces = "".join(f"\n\x05\n\x03{piece}" for piece in ("<u>", "<s>", "<e>", "▁", "商"))
        yield f'\x021{{"tokenizer_class": "{name}"}}\x02{digit}{pieces}\x1a\x00' + TEXT
    normalizers = [
        {"type": "Precompiled", "precompiled_charsmap": table},
        {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
        {"type": "NFKC"},
    ]
    described = {
        "added_tokens": [{"id": 8, **added}],
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"unk_id": 3, "vocab": [[p, -1.5] for p in [*special, "▁", "商品", "a"]]},
    }
    yield f"\x020{json.dumps(described)}" + TEXT


def tasks():
    for path in sorted((TESTS.parent / "training/data/descriptions/train").glob("plain_*.txt")):
        for line in path.read_text().splitlines():
            yield re.sub(r"\{[^{}|]{1,4}\|([^{}]*)\}", r"\1", line).replace("\\n", "\n")
    yield ",物流（丢件、错发）,售后>退货,售后>换货,其他"
    yield '{"人物":{"国籍":null},"a":["b",{"name":"c","description":"d"}]}'


def rows():
    yield '\0\ufeffid,text\r\n1,"a,""b""\nc"\r\n2,=商品\r\n'
    yield "\5sep=;\ntitle\nid;内容\n1;x;y\n"
    yield b"\1" + "id\ttext\n1\t商品\n".encode("utf-16")
    yield '\2{"id":12345678901234567890123,"text":"a"}\n{"text":"\\u4e2d","b":[1.50]}\n'
    yield "\3一\r二\n"


def markup():
    answer = "\0<s2/>“好”<s1>x *y*</s1> ]]>"
    yield "2Hi %1$s. See https://a.example, {name}!\r\n" + answer
    yield "3<p>A <b>b &amp; <i translate=no>c</i></b>\n<!-- d --><td>e<code>f</code>" + answer
    yield "4<?xml version='1.0'?><a>b <c>d</c><e/><![CDATA[f]]></a>" + answer
    yield "5> A **b\n> [c]** `d`\n\n|e|\n|-|\n\n<div>\nf\n\n[c]: /" + answer


def formats():
    answer = "\0<s2/>“好” l'a & <s1>x\\ %d {y}</s1> -->".encode()
    for path in sorted((TESTS / "fuzz/seeds").iterdir()):
        if path.suffix != ".py" and path.is_file():
            yield b"\x7e" + path.suffix.encode() + b"\1" + path.read_bytes() + answer
    for suffix, package in ((b".docx", office.docx()), (b".xlsx", office.xlsx())):
        with zipfile.ZipFile(io.BytesIO(package)) as whole:
            parts = [
                item for name in whole.namelist() for item in (name.encode(), whole.read(name))
            ]
        yield b"\x7e" + b"\1".join([suffix, *parts]) + answer


def values():
    yield "客户：退壹佰零八元五角，3到5箱，$1,299.5\n客服(10:02:11): 下周三晚上8点半~次日6点"
    yield "2023年闰二月初一，中秋节前一天，next Friday at 3pm，24/12/2024"
    yield "1\n00:00:01,000 --> 00:00:02,000\n138 0013 8000，a@b.example，https://b.example/c，京A12345"


for name, seeds in (
    ("checkpoint", checkpoints),
    ("gguf", gguf_files),
    ("tokenizer", tokenizers),
    ("task", tasks),
    ("rows", rows),
    ("markup", markup),
    ("formats", formats),
    ("values", values),
):
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
