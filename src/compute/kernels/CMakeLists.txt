xiyi_module(kernels
  SOURCES attention.cc blocks.cc decoding.cc isa.cc kernels.cc matmul.cc rounding.cc
  PUBLIC xiyi_base
  PRIVATE hwy::hwy)
# These include themselves, once for each instruction set.
set_source_files_properties(decoding.cc kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(XIYI_ARM AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Scheduling before registers are allocated hoists a tile's loads, and spills its sums. The
  # warning supposes a row of no blocks.
  target_compile_options(xiyi_kernels PRIVATE -fno-schedule-insns -Wno-maybe-uninitialized)
endif()
