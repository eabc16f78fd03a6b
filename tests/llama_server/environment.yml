# A real OpenAI-compatible server, and what writes its model. Only tests/llama_server/run installs it.
name: xiyi-llama
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llama.cpp=9222=cpu*
  - python=3.12
  - gguf=0.17
