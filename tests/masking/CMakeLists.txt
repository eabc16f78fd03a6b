xiyi_test(masking SOURCES masking_test.cc LIBRARIES xiyi_masking)
