find_package(ZLIB REQUIRED)

xiyi_module(http
  SOURCES connection.cc encoding.cc event_queue.cc form.cc head.cc message.cc pool.cc
    server.cc
  PUBLIC xiyi_base
  PRIVATE imported::boost_headers CURL::libcurl ZLIB::ZLIB)
