xiyi_module(tagging SOURCES crf.cc tagger.cc PUBLIC xiyi_models xiyi_task PRIVATE xiyi_identifiers)
