xiyi_test(analysis
  SOURCES adapted_test.cc conformance_test.cc conversation_test.cc heads_test.cc
    many_classes_test.cc rex_test.cc typing_test.cc
  LIBRARIES xiyi_analysis)
