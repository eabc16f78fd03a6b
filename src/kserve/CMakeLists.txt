find_package(Protobuf CONFIG REQUIRED)
find_package(simdjson REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# A library of the messages in this folder's NAME.proto, for each further argument.
function(xiyi_messages target)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(${target} STATIC)
  foreach(name ${ARGN})
    set(outputs ${generated}/${folder}/${name}.pb.cc ${generated}/${folder}/${name}.pb.h)
    add_custom_command(OUTPUT ${outputs} DEPENDS ${name}.proto
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/src --cpp_out ${generated}
        ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
  # Abseil's headers must see what its libraries were built with, whatever this build's type.
  target_compile_definitions(${target} PUBLIC NDEBUG)
  if(XIYI_SANITIZE)
    target_compile_options(${target} PUBLIC
      "SHELL:-include ${PROJECT_SOURCE_DIR}/cmake/unsanitized_abseil.h")
  endif()
endfunction()

# The model repository.
xiyi_messages(xiyi_repository_messages model_config)
xiyi_module(repository
  SOURCES checkpoint_servable.cc completion.cc config_file.cc model_folder.cc onnx_servable.cc
    repository.cc servable.cc statistics.cc tensors.cc
  PUBLIC xiyi_repository_messages xiyi_service
  PRIVATE xiyi_generation xiyi_onnx xiyi_text xiyi_translation)

# KServe's protocols.
xiyi_messages(xiyi_kserve_messages control infer)
target_link_libraries(xiyi_kserve_messages PUBLIC xiyi_repository_messages)
xiyi_module(kserve
  SOURCES control.cc grpc_inference.cc http_inference.cc raw_tensor.cc
  PUBLIC xiyi_kserve_messages xiyi_repository simdjson::simdjson)
target_compile_definitions(xiyi_kserve PRIVATE XIYI_VERSION="${PROJECT_VERSION}")

# No inference goes through these, and they are slow to compile.
set_source_files_properties(completion.cc config_file.cc control.cc
  ${generated}/kserve/control.pb.cc ${generated}/kserve/model_config.pb.cc
  PROPERTIES COMPILE_OPTIONS -O1)
