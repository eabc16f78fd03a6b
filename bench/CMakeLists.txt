add_executable(time_passes EXCLUDE_FROM_ALL time_passes.cc)
target_link_libraries(time_passes PRIVATE xiyi_models)
add_custom_target(benchmarks DEPENDS time_passes)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(avx2_alone MODULE EXCLUDE_FROM_ALL avx2_alone.cc)
  add_dependencies(benchmarks avx2_alone)
endif()
