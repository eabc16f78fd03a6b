# The peers of bench/learning/run.
name: xiyi-learning
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - httpx=0.28
  - pytorch-cpu=2.14
  - scikit-learn=1
  - transformers=5
