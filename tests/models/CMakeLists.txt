xiyi_test(models
  SOURCES allocations.cc balancing_test.cc checkpoint_test.cc encoder_test.cc loading_test.cc
    reference_encoder.cc
  LIBRARIES xiyi_models)
