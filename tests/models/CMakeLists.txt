xiyi_test(models OPTIMISED
  SOURCES allocations.cc balancing_test.cc checkpoint_test.cc encoder_test.cc
    fine_tuned_test.cc loading_test.cc
    block_quantizer_test.cc reference_encoder.cc
  LIBRARIES xiyi_models)
