# pip fetches CLD2's sources (cmake/Cld2.cmake). This is installed only on a machine without it.
name: xiyi-pip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
