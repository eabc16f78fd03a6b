#pragma once

#include <algorithm>
#include <string_view>

#include "analysis/identifiers/characters.h"

// Lists of plain words parted by |.
namespace xiyi::analysis {

template <typename Test>
bool AnyWord(std::string_view list, const Test& test) {
  for (size_t begin = 0; begin < list.size();) {
    const size_t end = std::min(list.find('|', begin), list.size());
    if (test(list.substr(begin, end - begin))) return true;
    begin = end + 1;
  }
  return false;
}

inline bool IsListed(std::string_view word, std::string_view list) {
  return AnyWord(list, [&](std::string_view listed) { return listed == word; });
}

inline bool SplitsLatinWord(std::string_view text, size_t at) {
  using identifiers::IsLetter;
  return at > 0 && at < text.size() && IsLetter(text[at - 1]) && IsLetter(text[at]);
}

inline bool EndsWithWord(std::string_view text, std::string_view word) {
  return text.ends_with(word) && !SplitsLatinWord(text, text.size() - word.size());
}

// Where `word` first stands at or after `from`, other than inside a Latin word; or npos.
inline size_t FindWord(std::string_view text, std::string_view word, size_t from = 0) {
  size_t at = text.find(word, from);
  while (at != text.npos &&
         (SplitsLatinWord(text, at) || SplitsLatinWord(text, at + word.size()))) {
    at = text.find(word, at + 1);
  }
  return at;
}

}  // namespace xiyi::analysis
