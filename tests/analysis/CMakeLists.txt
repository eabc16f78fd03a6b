xiyi_test(analysis
  SOURCES adapted_test.cc conformance_test.cc rex_test.cc self_check_test.cc
  LIBRARIES xiyi_analysis)
