xiyi_module(scheduling
  SOURCES batcher.cc lane.cc placement.cc queue.cc request.cc
  PUBLIC xiyi_base)
