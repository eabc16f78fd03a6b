xiyi_test(text SOURCES tokenizers_test.cc windows_test.cc LIBRARIES xiyi_text)
