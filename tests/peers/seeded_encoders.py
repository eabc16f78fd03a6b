"""Tiny encoders with random weights, as transformers and sentence-transformers save them."""

import string

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers.pre_tokenizers import ByteLevel

WIDTH = 64
MAX_TOKENS = 96
PROMPTS = {"query": "Find this: ", "passage": "the text:"}
# Any other word is spelt in letters, and so has several tokens.
WORDS = ["the", "in", "and", "to", "is", "Ann", "parcel"]
CHARACTERS = list(string.ascii_letters + string.digits + ",.?!:'-é快递三天还没到北京，。")


def word_pieces(lower_case):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *CHARACTERS]
    pieces += [f"##{character}" for character in CHARACTERS]
    return {"vocab": {piece: i for i, piece in enumerate(pieces)}, "do_lower_case": lower_case}


def byte_pairs():
    merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("i", "n"), ("Ġ", "in"), ("Ġ", "a")]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet())]
    pieces += [*map("".join, merges), "<mask>"]
    return {"vocab": {piece: i for i, piece in enumerate(pieces)}, "merges": merges}


def unigrams(*special):
    pieces = ["▁", *CHARACTERS, *(f"▁{word}" for word in [*WORDS, *string.ascii_lowercase])]
    scored = [(piece, -5 - i / 100) for i, piece in enumerate(pieces)]
    return {"vocab": [(token, 0.0) for token in special] + scored}


SHAPE = {"hidden_size": WIDTH, "num_hidden_layers": 3, "num_attention_heads": 2}
BERT = SHAPE | {"intermediate_size": 192, "max_position_embeddings": MAX_TOKENS}
ROBERTA = BERT | {"max_position_embeddings": MAX_TOKENS + 2, "type_vocab_size": 1}
ROBERTA |= {"layer_norm_eps": 1e-5}
DISTILBERT = SHAPE | {"hidden_dim": 192, "max_position_embeddings": MAX_TOKENS}
ERNIE_3 = BERT | {"use_task_id": True, "task_type_vocab_size": 3, "type_vocab_size": 4}
DEBERTA_3 = BERT | {
    "relative_attention": True,
    "position_buckets": 16,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "pooler_hidden_size": WIDTH,
}
DEBERTA_2 = DEBERTA_3 | {"conv_kernel_size": 3, "conv_act": "gelu"}
XLM_PIECES = unigrams("<s>", "<pad>", "</s>", "<unk>", "<mask>")
DEBERTA_PIECES = unigrams("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")

# Each one's model_type and settings, and its tokenizer's class and settings.
FAMILIES = {
    "bert": ("bert", BERT, "BertTokenizer", word_pieces(False)),
    "distilbert": ("distilbert", DISTILBERT, "DistilBertTokenizer", word_pieces(True)),
    "ernie-1": ("ernie", BERT | {"hidden_act": "relu"}, "BertTokenizer", word_pieces(True)),
    "ernie-3": ("ernie", ERNIE_3, "BertTokenizer", word_pieces(True)),
    "roberta": ("roberta", ROBERTA, "RobertaTokenizer", byte_pairs()),
    "xlm-roberta": ("xlm-roberta", ROBERTA, "XLMRobertaTokenizer", XLM_PIECES),
    "deberta-v2": ("deberta-v2", DEBERTA_2, "DebertaV2Tokenizer", DEBERTA_PIECES),
    "deberta-v3": ("deberta-v2", DEBERTA_3, "DebertaV2Tokenizer", DEBERTA_PIECES),
}


def save_encoder(folder, family, head, weights="safetensors", dtype=torch.float32, **settings):
    """`head` ends the name of an AutoModel class. `weights` may also be shards, bin or old-bin."""
    model_type, shape, tokenizer_class, vocabulary = FAMILIES[family]
    tokenizer = getattr(transformers, tokenizer_class)(**vocabulary, model_max_length=MAX_TOKENS)
    tokenizer.save_pretrained(folder)

    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        model_type, vocab_size=len(tokenizer), **shape, **settings
    )
    model = getattr(transformers, f"AutoModel{head}").from_config(config)
    # A new model's biases are 0 and its norms are 1, which would hide their loss.
    for name, weight in model.named_parameters():
        is_scale = "norm" in name.lower() and name.endswith("weight")
        weight.data.normal_(float(is_scale), 0.5 if "word_embeddings" in name else 0.1)
    model.to(dtype).save_pretrained(folder, max_shard_size="99KB" if weights == "shards" else "1GB")

    if weights.endswith("bin"):  # This is all that transformers did when it still wrote them.
        (folder / "model.safetensors").unlink()
        file = folder / "pytorch_model.bin"
        torch.save(model.state_dict(), file, _use_new_zipfile_serialization=weights == "bin")
    return folder


def save_embedder(
    folder, family, pooling, include_prompt=True, after=(), max_tokens=None, **settings
):
    """`after` names the modules that follow the pooling."""
    encoder = save_encoder(folder / "encoder", family, "")
    chain = [
        modules.Transformer(str(encoder), max_seq_length=max_tokens),
        modules.Pooling(WIDTH, pooling, include_prompt),
    ]
    width = chain[-1].get_embedding_dimension()
    for name in after:
        if name == "normalize":
            chain.append(modules.Normalize())
            continue
        activation, outputs = {"tanh": (torch.nn.Tanh(), 48), "linear": (None, 20)}[name]
        chain.append(modules.Dense(width, outputs, activation is not None, activation))
        width = outputs
    model = SentenceTransformer(modules=chain, prompts=dict(PROMPTS), device="cpu", **settings)
    model.save(str(folder / "embedder"), create_model_card=False)
    return folder / "embedder"
