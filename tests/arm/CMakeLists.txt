# xiyi's layers up to `models` and their tests, for Arm. tests/arm/run configures this, and gives:
#   HEADERS     the include folder of the project's environment, so that Highway, which is nearly
#               all in its headers, is the version that builds use
#   LIBRARIES   the lib folder of libraries.yml
#   GOOGLETEST  GoogleTest's sources
cmake_minimum_required(VERSION 3.25...4.4)
project(xiyi_arm VERSION 0 LANGUAGES C CXX ASM)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${PROJECT_SOURCE_DIR}/cmake/Modules.cmake)

# Last, since that folder has another GoogleTest.
add_compile_options(-idirafter${HEADERS})
link_directories(${LIBRARIES})
add_link_options(LINKER:-rpath-link,${LIBRARIES})
find_package(Threads REQUIRED)

# Stands in for a target of cmake/Dependencies.cmake. Further arguments are what it links.
function(xiyi_dependency target)
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE ${ARGN})
endfunction()
xiyi_dependency(CURL::libcurl curl)
xiyi_dependency(OpenSSL::Crypto crypto)
xiyi_dependency(hwy::hwy hwy)
xiyi_dependency(nlohmann_json::nlohmann_json)
xiyi_dependency(utf8proc::utf8proc utf8proc)
xiyi_dependency(imported::boost_headers)
xiyi_dependency(imported::icu_headers)
xiyi_dependency(imported::pcre2 pcre2-8)
xiyi_dependency(imported::xxhash_headers)
xiyi_dependency(imported::zip no_zip)

# libzip only opens PyTorch's files, which no test here does. So each of its functions aborts.
file(READ ${HEADERS}/zip.h declarations)
string(REGEX MATCHALL "zip_[a-z_]+\\(" functions "${declarations}")
list(REMOVE_DUPLICATES functions)
list(JOIN functions "void) { __builtin_abort(); }\nvoid " definitions)
file(CONFIGURE OUTPUT no_zip.c CONTENT "void ${definitions}void) { __builtin_abort(); }\n")
add_library(no_zip STATIC no_zip.c)

foreach(folder base base/text compute/kernels compute/nn models/tokenizers models/gguf models/hub models)
  add_subdirectory(${PROJECT_SOURCE_DIR}/src/${folder} src/${folder})
endforeach()
add_subdirectory(${GOOGLETEST} googletest EXCLUDE_FROM_ALL SYSTEM)
# Compiling takes most of the run, so only what computes is optimised.
foreach(target xiyi_base xiyi_text xiyi_tokenizers xiyi_hub gtest gtest_main gmock)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
target_compile_options(xiyi_models PRIVATE -O1)

include(../support/Support.cmake)
add_subdirectory(../kernels kernels)
add_subdirectory(../models models)
# The rest of that folder's tests need the layer above.
xiyi_test(decoder OPTIMISED
  SOURCES ../generation/decoder_test.cc ../generation/reference_decoder.cc
  LIBRARIES xiyi_models)
