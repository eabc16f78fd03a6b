xiyi_module(tokenizers
  SOURCES byte_bpe.cc byte_bpe_compiler.cc unigram.cc vocabulary.cc
    word_piece.cc
  PUBLIC xiyi_text
  PRIVATE utf8proc::utf8proc imported::icu_headers imported::pcre2)
