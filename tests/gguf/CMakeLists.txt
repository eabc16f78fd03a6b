# A decoder's weights in each of their formats, from a hub to logits.
xiyi_test(gguf
  SOURCES fetching_test.cc reader_test.cc tokenizer_test.cc weights_test.cc
    ../generation/reference_decoder.cc
  LIBRARIES xiyi_models mock_hub)
set_source_files_properties(../generation/reference_decoder.cc PROPERTIES COMPILE_OPTIONS -O1)
