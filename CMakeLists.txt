cmake_minimum_required(VERSION 3.25...4.4)
project(xiyi VERSION 0.1.0 LANGUAGES CXX ASM
  DESCRIPTION "Zero-shot Chinese text analysis and translation")

option(XIYI_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(XIYI_CUDA "Build the CUDA module, if nvcc is found" ON)
option(XIYI_PYTHON "Build the Python package, for Python_EXECUTABLE" OFF)
set(XIYI_SANITIZE "" CACHE STRING "Value for -fsanitize=")

include(GNUInstallDirs)
include(cmake/Modules.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Messages.cmake)

if(XIYI_BUILD_TESTS)
  enable_testing()
endif()

# By layer, from the bottom. A module comes after those that it links.
foreach(folder
    base base/text
    files/transcripts files/rows files/workbook
    compute/kernels compute/cuda compute/nn compute/gpu
    models/tokenizers models/gguf models/hub models
    runtime/scheduling runtime/generation runtime/onnx
    translation/markup translation/formats translation
    analysis/quantities analysis/identifiers analysis/types analysis/task analysis/tagging analysis/learning analysis/opinion
    analysis/masking analysis
    service service/quality service/report service/repository
    apps/api apps/server/http apps/server/kserve apps/server apps/cli)
  # From here up code mostly waits for a model, and optimising it would double a sanitizer's build.
  if(XIYI_SANITIZE AND folder STREQUAL "service")
    add_compile_options(-O0)
  endif()
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(training/native)
if(XIYI_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/Install.cmake)
add_subdirectory(bench)

if(XIYI_BUILD_TESTS)
  add_subdirectory(tests)
  xiyi_link_layers()
endif()
