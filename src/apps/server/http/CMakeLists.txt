find_package(ZLIB REQUIRED)

xiyi_module(http
  SOURCES connection.cc encoding.cc quotas.cc server.cc
  PUBLIC xiyi_base
  PRIVATE imported::boost_headers xiyi_text ZLIB::ZLIB)
