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
  - cmark-gfm=0.29
  - expat=2
  - icu=78
  - indicators=2.3
  - libboost-headers=1.91
  - libcurl=8
  - libgrpc=1.83
  - libgumbo=1.0
  - libhwy=1.4
  - libprotobuf=7.35
  - libutf8proc=2.11
  - libzip=1
  - nlohmann_json=3.12
  - onnxruntime-cpp 1.24.* *_cpu
  - openssl=3
  - patchelf=0.19
  - pcre2=10.47
  - prometheus-cpp=1.3
  - simdjson=4.6
  - xxhash=0.8
  - yaml=0.2
  - zlib=1.3
  - gtest=1.18
