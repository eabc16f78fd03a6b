# What test programs are made with, here and in tests/arm.
include(GoogleTest)

block()
  set(sources shared_data.cc tiny_bert.cc tiny_decoder.cc tiny_gguf.cc tiny_model.cc)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  add_library(test_support STATIC ${sources})
endblock()
target_compile_options(test_support PRIVATE -O1)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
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
