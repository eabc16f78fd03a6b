xiyi_module(nn
  SOURCES encoder.cc label_states.cc separation.cc
  PUBLIC xiyi_kernels)
