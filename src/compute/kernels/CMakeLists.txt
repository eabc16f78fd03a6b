xiyi_module(kernels
  SOURCES attention.cc decoding.cc isa.cc kernels.cc matmul.cc rounding.cc
  PUBLIC xiyi_base
  PRIVATE hwy::hwy)
# These include themselves, once for each instruction set.
set_source_files_properties(decoding.cc kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
