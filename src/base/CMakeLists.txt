xiyi_module(base
  SOURCES json.cc
  PUBLIC Threads::Threads nlohmann_json::nlohmann_json)
