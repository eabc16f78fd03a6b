xiyi_module(text
  SOURCES character_map.cc unicode.cc unigram.cc vocabulary.cc windows.cc word_piece.cc
  PUBLIC xiyi_base
  PRIVATE utf8proc::utf8proc imported::icu_headers)
