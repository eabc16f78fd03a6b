find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# From Python 3.12 on, one build serves all later versions.
set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(xiyi_python STABLE_ABI NB_SUPPRESS_WARNINGS
  native/call.cc native/module.cc)
get_target_property(nanobind_library xiyi_python LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(xiyi_python PRIVATE xiyi_file_service)
target_compile_definitions(xiyi_python PRIVATE XIYI_VERSION="${PROJECT_VERSION}")
# Its own C++ runtime, kept to itself, lets it load beside any other extension.
target_link_options(xiyi_python PRIVATE -static-libstdc++
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
set_target_properties(xiyi_python PROPERTIES OUTPUT_NAME _core UNITY_BUILD ON)
