find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/shared_data.cc support/tiny_bert.cc
  support/tiny_decoder.cc support/tiny_model.cc)
target_compile_options(test_support PRIVATE -O1)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE XIYI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC xiyi_base GTest::gmock GTest::gtest)

# One test program a module, linked to that module alone, so that a dependency which points the
# wrong way fails to link. Only one that computes much itself is worth the time to optimise.
function(xiyi_test name)
  cmake_parse_arguments(ARG "OPTIMISED" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_compile_options(${name}_test PRIVATE -O$<BOOL:${ARG_OPTIMISED}>)
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} test_support GTest::gtest_main)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    NO_PRETTY_VALUES)
endfunction()

# Writes the tiny models for the command's tests and the fuzzers.
add_executable(write_tiny_models support/write_tiny_models.cc)
target_link_libraries(write_tiny_models PRIVATE test_support)

# What the Python tests run.
add_custom_target(black_box_programs DEPENDS simulated_cuda write_tiny_models xiyi xiyi_cli)

# Here only to be linted; a test builds them against an installation.
add_library(examples OBJECT EXCLUDE_FROM_ALL ../examples/risk.cc ../examples/tickets.cc)
target_link_libraries(examples PRIVATE xiyi::xiyi)
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)

foreach(module base text kernels identifiers task tagging hub gpu models scheduling learning analysis onnx service api transcripts rows quality
    report kserve generation markup quantities translation opinion masking fuzz)
  add_subdirectory(${module})
endforeach()
