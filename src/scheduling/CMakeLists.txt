xiyi_module(scheduling
  SOURCES batcher.cc
  PUBLIC xiyi_nn
  PRIVATE imported::boost_headers)
