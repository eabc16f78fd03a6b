xiyi_module(transcripts
  SOURCES cues.cc headings.cc speakers.cc stamps.cc turns.cc
  PUBLIC xiyi_text)
