"""Servers of the tiny BERT models, and texts for them."""

import shutil

KINDS = ("classifier", "multi-label", "reranker", "tagger", "embedder")
TEXTS = ["Ann lives in Oslo.", "快递三天还没到", "The service was good, and 张三 is in 北京."]
QUERY = "Where does Ann live?"
# Several times what the models read at once.
LONG = "Ann lives in Oslo and the delivery was late. " * 30


def arguments(tiny, *kinds):
    """Serves each under the name of its kind."""
    return [f"--model={kind}={tiny}/bert-{kind}" for kind in kinds]


def start(serve, tiny, *kinds, options=()):
    return serve(*arguments(tiny, *kinds), *options, analyzer="given", HF_HUB_OFFLINE=1)


def add(repository, name, tiny, kind, version=1):
    """Copies one into a repository, and returns the model's folder."""
    shutil.copytree(tiny / f"bert-{kind}", repository / name / str(version))
    return repository / name
