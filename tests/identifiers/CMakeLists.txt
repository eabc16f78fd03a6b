xiyi_test(identifiers
  SOURCES forms_test.cc properties_test.cc user_forms_test.cc
  LIBRARIES xiyi_identifiers)
