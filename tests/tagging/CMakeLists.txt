xiyi_test(tagging SOURCES crf_test.cc tagger_test.cc LIBRARIES marked_descriptions xiyi_tagging)
