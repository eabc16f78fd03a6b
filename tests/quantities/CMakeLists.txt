xiyi_test(quantities SOURCES amounts_test.cc dates_test.cc properties_test.cc shared_test.cc
  LIBRARIES xiyi_quantities)
