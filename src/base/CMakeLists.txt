xiyi_module(base
  SOURCES arena.cc cpu_count.cc file.cc json.cc thread_pool.cc
  PUBLIC Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE hwy::hwy)
