xiyi_test(service SOURCES admission_test.cc analysis_test.cc options_test.cc LIBRARIES xiyi_service)
