xiyi_module(kernels
  SOURCES attention.cc decoding.cc isa.cc kernels.cc matmul.cc rounding.cc
  PUBLIC xiyi_base
  PRIVATE hwy::hwy)
