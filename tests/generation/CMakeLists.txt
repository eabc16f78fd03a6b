xiyi_test(generation
  SOURCES circuit_breaker_test.cc decoder_test.cc generator_test.cc parts_test.cc planning_test.cc
    reference_decoder.cc
  LIBRARIES xiyi_generation xiyi_models)
set_source_files_properties(reference_decoder.cc PROPERTIES COMPILE_OPTIONS -O1)
