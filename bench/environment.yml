# PyTorch without CUDA, to export the model. The rest is in requirements.txt, so that ONNX Runtime
# is its makers' own build.
name: xiyi-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pytorch-cpu=2.14
