set(adapter ${PROJECT_SOURCE_DIR}/assets/adapter.safetensors)
file(SHA256 ${adapter} adapter_sha256)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${adapter})
set_source_files_properties(built_in_adapter.S source.cc PROPERTIES
  COMPILE_DEFINITIONS "XIYI_ADAPTER_FILE=\"${adapter}\";XIYI_ADAPTER_SHA256=\"${adapter_sha256}\"")

xiyi_module(models
  SOURCES architecture.cc balancing.cc built_in_adapter.S checkpoint.cc
    model.cc pack.cc packed_decoder.cc packed_encoder.cc packed_tokenizer.cc
    pytorch.cc source.cc
  PUBLIC xiyi_nn xiyi_tokenizers
  PRIVATE xiyi_hub hwy::hwy imported::boost_headers imported::xxhash_headers imported::zip)
