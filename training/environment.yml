# What training/run installs. It is for the CPU: on a GPU, `pip install ./training` beside your own
# PyTorch.
name: xiyi-training
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch-cpu=2.14
  - huggingface_hub=1.32
  - numpy=2.5
  - safetensors=0.7
  - tokenizers=0.22
  - pytest=9.1
