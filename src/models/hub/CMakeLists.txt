xiyi_module(hub
  SOURCES environment.cc http.cc hugging_face.cc language_model.cc local_copies.cc modelscope.cc
    server.cc sha256.cc
  PUBLIC xiyi_base CURL::libcurl
  PRIVATE OpenSSL::Crypto nlohmann_json::nlohmann_json)
target_compile_definitions(xiyi_hub PRIVATE XIYI_USER_AGENT="xiyi/${PROJECT_VERSION}")
