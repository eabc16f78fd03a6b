xiyi_test(text SOURCES byte_bpe_test.cc saved_tokenizer_test.cc tokenizers_test.cc windows_test.cc
  LIBRARIES xiyi_tokenizers)
