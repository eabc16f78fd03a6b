xiyi_module(base
  SOURCES arena.cc cache_folder.cc error.cc file.cc json.cc thread_pool.cc topology.cc
  PUBLIC Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE hwy::hwy)
