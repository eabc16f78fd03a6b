find_package(GTest REQUIRED)
include(support/Support.cmake)

# Writes the tiny models for the command's tests and the fuzzers.
add_executable(write_tiny_models support/write_tiny_models.cc)
target_link_libraries(write_tiny_models PRIVATE test_support)

# What the Python tests run.
add_custom_target(black_box_programs DEPENDS simulated_cuda write_tiny_models xiyi xiyi_cli)

# Here only to be linted; a test builds them against an installation.
add_library(examples OBJECT EXCLUDE_FROM_ALL ../examples/risk.cc ../examples/tickets.cc)
target_link_libraries(examples PRIVATE xiyi::xiyi)
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)

foreach(module base text kernels identifiers task tagging hub gpu models gguf scheduling learning analysis onnx service api transcripts rows quality
    report kserve generation markup formats quantities translation opinion masking fuzz)
  add_subdirectory(${module})
endforeach()
