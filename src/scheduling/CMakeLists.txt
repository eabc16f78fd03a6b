xiyi_module(scheduling
  SOURCES batcher.cc placement.cc request.cc worker.cc
  PUBLIC xiyi_nn)
