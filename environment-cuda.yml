# What `./check` builds the CUDA module with, on a machine that has no nvcc of its own.
name: xiyi-cuda
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.2
  - cuda-nvcc-impl
  - cuda-cudart-static
  - libcublas-dev
