xiyi_module(nn
  SOURCES encoder.cc
  PUBLIC xiyi_kernels)
