"""Run as a module, it fails if a library that training needs is missing. It imports none."""

import sys
from importlib.util import find_spec

LIBRARIES = ("huggingface_hub", "numpy", "safetensors", "tokenizers", "torch")

if __name__ == "__main__":
    sys.exit(not all(map(find_spec, LIBRARIES)))
