# The compiler and libraries that `./run` needs. The tools of `./check` are in environment-dev.yml.
name: xiyi
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14.4
  - cmake=4.4
  - ninja=1.13
  - cli11=2.7
  - expat=2
  - icu=78
  - indicators=2.3
  - libboost-headers=1.91
  - libcurl=8
  - libhwy=1.4
  - libutf8proc=2.11
  - libzip=1
  - nlohmann_json=3.12
  - openssl=3
  - pcre2=10.47
  - xxhash=0.8
  - gtest=1.18
