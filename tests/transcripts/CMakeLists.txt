xiyi_test(transcripts SOURCES turns_test.cc LIBRARIES xiyi_transcripts)
