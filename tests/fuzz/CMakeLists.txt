# libFuzzer targets; `tests/fuzz/run` builds and runs them. Other builds compile them, so that they
# are linted and cannot rot.
foreach(name checkpoint formats gguf markup rows task tokenizer values)
  if(XIYI_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.cc)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cc)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE xiyi_formats xiyi_identifiers xiyi_models
    xiyi_quantities xiyi_rows xiyi_task xiyi_transcripts imported::zip)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
endforeach()
