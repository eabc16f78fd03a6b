xiyi_test(kserve SOURCES parsers_test.cc repository_test.cc LIBRARIES xiyi_kserve)
