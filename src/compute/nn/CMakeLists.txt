xiyi_module(nn
  SOURCES decoder.cc encoder.cc label_states.cc separation.cc
  PUBLIC xiyi_kernels)
