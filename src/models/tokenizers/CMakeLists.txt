xiyi_module(tokenizers
  SOURCES added_tokens.cc byte_bpe.cc byte_bpe_compiler.cc characters.cc description.cc letters.cc
    normalizer.cc pipeline.cc pipeline_compiler.cc post_processor.cc pre_tokenizer.cc
    saved_settings.cc saved_tokenizer.cc sentencepiece_model.cc splitter.cc unigram.cc vocabulary.cc
    word_piece.cc
  PUBLIC xiyi_text
  PRIVATE utf8proc::utf8proc imported::boost_headers imported::icu_headers imported::pcre2)
