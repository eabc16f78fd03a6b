# The CUDA module. Nothing links it: it is loaded when a GPU is asked for.
if(XIYI_SANITIZE OR NOT XIYI_CUDA)
  return()
endif()

# 80 also runs on 8.6 and 8.9, and 90 is compiled again by the driver for later cards.
set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "The GPUs to compile for")
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER} CACHE FILEPATH "What nvcc compiles host code with")
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  find_package(CUDAToolkit 12.0 QUIET)
endif()
if(NOT TARGET CUDA::cublasLt)
  message(STATUS "No CUDA module: it needs nvcc 12 or later, with cuBLAS, that accepts this compiler")
  return()
endif()

add_library(xiyi_cuda MODULE cuda_card.cc launch.cu)
target_include_directories(xiyi_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(xiyi_cuda PRIVATE CUDA::cublasLt CUDA::cudart_static)
# Its own C++ runtime, kept to itself, lets any process load it.
target_link_options(xiyi_cuda PRIVATE -static-libstdc++
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# It lies where an installation has it, so one search path serves both.
set_target_properties(xiyi_cuda PROPERTIES
  CUDA_STANDARD 20
  UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/xiyi
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH_USE_LINK_PATH ON)
