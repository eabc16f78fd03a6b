xiyi_test(api SOURCES analyzer_test.cc c_test.cc config_test.cc examples_test.cc mask_test.cc
    predictor_test.cc translator_test.cc
  LIBRARIES xiyi_api mock_hub)
