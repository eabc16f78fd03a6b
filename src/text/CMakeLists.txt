xiyi_module(text
  SOURCES byte_bpe.cc byte_bpe_compiler.cc splitter.cc unicode.cc unigram.cc vocabulary.cc
    windows.cc word_piece.cc
  PUBLIC xiyi_base
  PRIVATE utf8proc::utf8proc imported::icu_headers imported::pcre2)
