find_package(Protobuf CONFIG REQUIRED)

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
