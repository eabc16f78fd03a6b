xiyi_test(base SOURCES base_test.cc topology_test.cc LIBRARIES xiyi_base)
