find_package(simdjson REQUIRED)

xiyi_messages(xiyi_kserve_messages control infer)
target_link_libraries(xiyi_kserve_messages PUBLIC xiyi_repository_messages)
xiyi_module(kserve
  SOURCES control.cc grpc_inference.cc http_inference.cc
  PUBLIC xiyi_kserve_messages xiyi_repository simdjson::simdjson)
target_compile_definitions(xiyi_kserve PRIVATE XIYI_VERSION="${PROJECT_VERSION}")

# No inference goes through these, and they are slow to compile.
set_source_files_properties(control.cc ${generated}/apps/server/kserve/control.pb.cc
  PROPERTIES COMPILE_OPTIONS -O1)
