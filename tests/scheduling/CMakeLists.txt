xiyi_test(scheduling SOURCES batcher_test.cc placement_test.cc queue_test.cc
  LIBRARIES xiyi_scheduling)
