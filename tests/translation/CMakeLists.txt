xiyi_test(translation
  SOURCES engine_test.cc upstream_test.cc vocabulary_test.cc
  LIBRARIES xiyi_translation mock_hub CURL::libcurl)
