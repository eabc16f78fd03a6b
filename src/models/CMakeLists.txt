foreach(part adapter tagger)
  set(file ${PROJECT_SOURCE_DIR}/assets/${part}.safetensors)
  file(SHA256 ${file} sha256)
  string(TOUPPER ${part} name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set_property(SOURCE built_in_adapter.S APPEND PROPERTY COMPILE_DEFINITIONS
    "XIYI_${name}_FILE=\"${file}\";XIYI_${name}_SHA256=\"${sha256}\"")
  set(${part}_definition "XIYI_${name}_SHA256=\"${sha256}\"")
endforeach()
set_source_files_properties(source.cc PROPERTIES COMPILE_DEFINITIONS ${adapter_definition})
set_source_files_properties(tagger.cc PROPERTIES COMPILE_DEFINITIONS ${tagger_definition})

xiyi_module(models
  SOURCES architecture.cc balancing.cc block_quantizer.cc built_in_adapter.S built_in_texts.cc
    checkpoint.cc
    fine_tuned_model.cc fine_tuned_source.cc head_settings.cc precision_check.cc
    model.cc pack.cc packed_encoder.cc packed_tokenizer.cc
    pretrained_tokenizer.cc pytorch.cc source.cc tagger.cc
    decoder_source.cc decoder_files.cc fp8.cc gguf_decoder.cc packed_decoder.cc
    safetensors_decoder.cc
  PUBLIC xiyi_gguf xiyi_nn xiyi_tokenizers
  PRIVATE xiyi_hub hwy::hwy imported::boost_headers imported::xxhash_headers imported::zip)
