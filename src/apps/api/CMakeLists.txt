xiyi_module(api
  SOURCES analyzer.cc c.cc c_predictor.cc c_translator.cc predictor.cc transcript.cc translator.cc
  PUBLIC xiyi_service
  PRIVATE xiyi_file_service xiyi_rows xiyi_transcripts)
target_compile_definitions(xiyi_api PRIVATE XIYI_VERSION="${PROJECT_VERSION}")

# The installed library. It carries its own C++ runtime, so that a program built with an older
# compiler can load it, and exports the public interface alone.
add_library(xiyi SHARED)
add_library(xiyi::xiyi ALIAS xiyi)
target_sources(xiyi PRIVATE
  $<TARGET_OBJECTS:xiyi_api> $<TARGET_OBJECTS:xiyi_onnx_api> $<TARGET_OBJECTS:xiyi_onnx>
  $<TARGET_OBJECTS:xiyi_service> $<TARGET_OBJECTS:xiyi_task>
  $<TARGET_OBJECTS:xiyi_translation>)
target_link_libraries(xiyi PRIVATE xiyi_api xiyi_onnx_api)
target_link_options(xiyi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT XIYI_SANITIZE)
  target_link_options(xiyi PRIVATE -static-libstdc++ LINKER:--no-undefined)
endif()
target_include_directories(xiyi INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(xiyi INTERFACE cxx_std_17)
set_target_properties(xiyi PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
