xiyi_module(transcripts
  SOURCES cue_tags.cc cue_turns.cc cues.cc headings.cc speakers.cc stamps.cc turns.cc
  PUBLIC xiyi_text)
