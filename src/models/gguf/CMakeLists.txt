xiyi_module(gguf
  SOURCES reader.cc tensor_types.cc tokenizer.cc
  PUBLIC xiyi_kernels
  PRIVATE xiyi_tokenizers)
