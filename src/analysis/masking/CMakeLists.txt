xiyi_module(masking
  SOURCES accounts.cc addresses.cc characters.cc detection.cc names.cc replacement.cc
  PUBLIC xiyi_task xiyi_text
  PRIVATE xiyi_identifiers xiyi_transcripts utf8proc::utf8proc)
