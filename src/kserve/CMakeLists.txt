find_package(Protobuf CONFIG REQUIRED)
find_package(simdjson REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_library(xiyi_messages STATIC control.proto infer.proto model_config.proto)
foreach(name control infer model_config)
  set(outputs ${generated}/kserve/${name}.pb.cc ${generated}/kserve/${name}.pb.h)
  add_custom_command(OUTPUT ${outputs} DEPENDS ${name}.proto
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/src --cpp_out ${generated}
      ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
  target_sources(xiyi_messages PRIVATE ${outputs})
endforeach()
target_include_directories(xiyi_messages SYSTEM PUBLIC ${generated})
target_link_libraries(xiyi_messages PUBLIC protobuf::libprotobuf)
# Abseil's headers must see what its libraries were built with, whatever this build's type.
target_compile_definitions(xiyi_messages PUBLIC NDEBUG)
if(XIYI_SANITIZE)
  target_compile_options(xiyi_messages PUBLIC
    "SHELL:-include ${PROJECT_SOURCE_DIR}/cmake/unsanitized_abseil.h")
endif()

xiyi_module(kserve
  SOURCES checkpoint_config.cc checkpoint_servable.cc completion.cc config_file.cc control.cc
    failure.cc grpc_inference.cc grpc_limits.cc http_inference.cc model_folder.cc
    onnx_servable.cc raw_tensor.cc repository.cc servable.cc statistics.cc
  PUBLIC xiyi_generation xiyi_messages xiyi_onnx xiyi_translation simdjson::simdjson
  PRIVATE xiyi_text)
target_compile_definitions(xiyi_kserve PRIVATE XIYI_VERSION="${PROJECT_VERSION}")

# No inference goes through these, and they are slow to compile.
set_source_files_properties(checkpoint_config.cc completion.cc config_file.cc control.cc
  ${generated}/kserve/control.pb.cc ${generated}/kserve/model_config.pb.cc
  PROPERTIES COMPILE_OPTIONS -O1)
