xiyi_test(service
  SOURCES admission_test.cc analysis_test.cc corrections_test.cc examples_test.cc options_test.cc
    prediction_test.cc second_opinion_test.cc
  LIBRARIES xiyi_labelled xiyi_service mock_hub)
target_compile_options(service_test PRIVATE -Wno-missing-field-initializers)
