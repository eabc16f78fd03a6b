xiyi_test(quality
  SOURCES coverage_test.cc finetuning_test.cc labelled_test.cc scoreboard_test.cc
  LIBRARIES xiyi_quality)
