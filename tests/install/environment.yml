# What the tests of wheels, Ray, Java and deploy/ add.
name: xiyi-install
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - openjdk=25
