# PyTorch without CUDA. The other peers are in requirements.txt, so that they are their makers' own
# builds.
name: xiyi-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pytorch-cpu=2.14
