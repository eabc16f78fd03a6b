# The tools that `./check` adds, kept apart so that a first `./run` does not wait for LLVM.
name: xiyi-dev
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clangxx=22.1
  - compiler-rt=22.1
  - python=3.12
  - mypy=1.20
  - pytest=9.1
  - ruff=0.16
  - pip
  - gettext-tools=0.25
  - firefox=157
  - geckodriver=0.37
  # What Firefox needs and does not ask for.
  - alsa-lib=1.2
  - gtk3=3.24
