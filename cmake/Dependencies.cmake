find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(hwy 1.2 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(utf8proc REQUIRED)
# Not ICU's i18n, with which a program built by an older compiler could not load the library.
find_package(ICU REQUIRED COMPONENTS uc)

# For libraries that bring no usable CMake package. Without LIBRARY, only the headers are used.
function(xiyi_import name)
  cmake_parse_arguments(ARG "" "HEADER;LIBRARY" "" ${ARGN})
  add_library(imported::${name} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR ${ARG_HEADER} REQUIRED)
  target_include_directories(imported::${name} INTERFACE ${${name}_INCLUDE_DIR})
  if(ARG_LIBRARY)
    find_library(${name}_LIBRARY ${ARG_LIBRARY} REQUIRED)
    target_link_libraries(imported::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

xiyi_import(boost_headers HEADER boost/lockfree/queue.hpp)
xiyi_import(icu_headers HEADER unicode/utf8.h)
xiyi_import(pcre2 HEADER pcre2.h LIBRARY pcre2-8)
xiyi_import(xxhash_headers HEADER xxhash.h)
xiyi_import(zip HEADER zip.h LIBRARY zip)

include(${CMAKE_CURRENT_LIST_DIR}/Cld2.cmake)
