xiyi_module(scheduling
  SOURCES batcher.cc placement.cc queue.cc
  PUBLIC xiyi_base)
