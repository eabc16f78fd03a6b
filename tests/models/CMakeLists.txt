xiyi_test(models
  SOURCES checkpoint_test.cc encoder_test.cc loading_test.cc reference_encoder.cc
  LIBRARIES xiyi_models)
