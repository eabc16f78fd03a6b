set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-O1 -g1 -D_GLIBCXX_ASSERTIONS")

# Most of a small file's time goes on the same library templates, so a module's files are compiled
# together. Names in their anonymous namespaces must therefore differ.
option(CMAKE_UNITY_BUILD "Compile each module's files together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
# GCC takes each file of a unity build for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# No implicit FMA: a value must round the same way in every code path that may compute it.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off;-fno-math-errno>")
string(COMPARE EQUAL "${CMAKE_SYSTEM_PROCESSOR}" aarch64 XIYI_ARM)
if(XIYI_ARM)
  # As on x86, where the parsers are tested and fuzzed.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsigned-char>)
endif()
if(XIYI_SANITIZE)
  add_compile_options(-fsanitize=${XIYI_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${XIYI_SANITIZE})
endif()

# One folder of src/, as the static library xiyi_NAME.
function(xiyi_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(xiyi_${name} STATIC ${ARG_SOURCES})
  target_include_directories(xiyi_${name} PUBLIC
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(xiyi_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX MATCH "^[a-z]+" layer ${folder})
  set_property(GLOBAL APPEND PROPERTY XIYI_MODULES_OF_${layer} xiyi_${name})
endfunction()

# The folders of src/, from the bottom.
set(XIYI_LAYERS base files compute models runtime translation analysis service apps)

# Links all of each layer with nothing but the layers below it and other projects' libraries, so a
# symbol from above is undefined. The top layer has nothing above it.
function(xiyi_link_layers)
  if(XIYI_SANITIZE)
    return()
  endif()
  list(POP_BACK XIYI_LAYERS)
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  foreach(layer ${XIYI_LAYERS})
    get_property(modules GLOBAL PROPERTY XIYI_MODULES_OF_${layer})
    add_library(layer_${layer} SHARED ${PROJECT_BINARY_DIR}/empty.cc)
    target_link_options(layer_${layer} PRIVATE LINKER:--no-undefined)
    list(APPEND so_far ${modules})
    foreach(module ${modules})
      get_target_property(linked ${module} LINK_LIBRARIES)
      list(FILTER linked INCLUDE REGEX "^xiyi_")
      list(FILTER linked EXCLUDE REGEX "messages$")
      list(REMOVE_ITEM linked ${so_far})
      if(linked)
        message(FATAL_ERROR "${module} links ${linked}, from a layer above its own")
      endif()
      target_link_libraries(layer_${layer} PRIVATE $<TARGET_OBJECTS:${module}> ${module})
    endforeach()
  endforeach()
endfunction()
