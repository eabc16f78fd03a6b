xiyi_module(types SOURCES value_types.cc PUBLIC xiyi_identifiers)
