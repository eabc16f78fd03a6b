xiyi_test(learning
  SOURCES fitting_test.cc learner_test.cc selection_test.cc
  LIBRARIES xiyi_learning)
