#pragma once

#include <unicode/uscript.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "translation/languages.h"
#include "xiyi/glossary.h"

namespace xiyi::translation {

// How much a text says, in letters. A Chinese, Japanese or Korean character counts as three.
size_t WeightOf(std::string_view text);

// Tells whether an answer is written as its target language is. Only running prose counts against
// it: names, code, numbers, quotations and a glossary's targets may be in any script.
class TargetScripts {
 public:
  TargetScripts(const Language& target, Generation generation);

  // Whether a quarter or more of `answer` is prose in another script.
  bool AreMissedBy(std::string_view answer, std::string_view source,
                   std::span<const Term> terms) const;

  // Whether `text` is plainly prose of another language that has the same script.
  bool IsOtherLanguage(std::string_view text) const;

  // Whether enough of an answer has come to expect the rest in the right script.
  bool BeginsWell(std::string_view beginning) const;

 private:
  bool Include(UScriptCode script) const;

  std::string code_;
  std::vector<UScriptCode> scripts_;
};

// Checks of an answer's language, in detection.cc. In doubt the answer is false.

// Whether nearly all of `text` is in another language of the same script as language `code`.
bool HasWordsOfAnotherLanguage(std::string_view text, std::string_view code);

// Whether the Chinese characters of `text` belong to another language than `code`: Chinese where
// Japanese is wanted or the reverse, or simplified where traditional is wanted or the reverse.
bool HasCharactersOfAnotherLanguage(std::u32string_view text, std::string_view code);

// Whether the words in Latin letters are those of a language's running text, unlike a command's.
bool ReadsAsProse(std::u32string_view text);

}  // namespace xiyi::translation
