cmake_minimum_required(VERSION 3.25...4.4)
project(xiyi VERSION 0.1.0 LANGUAGES CXX ASM
  DESCRIPTION "Zero-shot Chinese text analysis")

option(XIYI_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(XIYI_CUDA "Build the CUDA module, if nvcc is found" ON)
set(XIYI_SANITIZE "" CACHE STRING "Value for -fsanitize=")

include(GNUInstallDirs)
include(cmake/Modules.cmake)
include(cmake/Dependencies.cmake)

if(XIYI_BUILD_TESTS)
  enable_testing()
endif()

# Dependencies point up this list.
add_subdirectory(src/base)
add_subdirectory(src/text)
add_subdirectory(src/kernels)
add_subdirectory(src/kernels/gpu)
add_subdirectory(src/task)
add_subdirectory(src/hub)
add_subdirectory(src/nn)
add_subdirectory(src/gpu)
add_subdirectory(src/models)
add_subdirectory(src/scheduling)
add_subdirectory(src/analysis)
add_subdirectory(src/onnx)
add_subdirectory(src/api)
add_subdirectory(src/rows)
add_subdirectory(src/quality)
add_subdirectory(src/http)
add_subdirectory(src/kserve)
add_subdirectory(src/server)
add_subdirectory(src/cli)
add_subdirectory(training/native)

include(cmake/Install.cmake)
add_subdirectory(bench)

if(XIYI_BUILD_TESTS)
  add_subdirectory(tests)
endif()
