xiyi_test(quality SOURCES labelled_test.cc scoreboard_test.cc LIBRARIES xiyi_quality)
