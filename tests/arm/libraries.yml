# What the layers up to `models` link. Only tests/arm/run installs them, for linux-aarch64.
name: xiyi-arm-libraries
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libcurl=8
  - libhwy=1
  - libutf8proc=2.11
  - openssl=3
  - pcre2=10.47
