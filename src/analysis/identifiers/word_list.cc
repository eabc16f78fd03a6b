#include <utf8proc.h>

#include <span>

#include "analysis/identifiers/characters.h"
#include "analysis/identifiers/user_forms.h"

namespace xiyi::analysis::identifiers {
namespace {

char32_t WithoutCase(char32_t c) {
  if (c < 0x80 || IsHan(c)) return Lower(c);
  return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(c)));
}

bool InLatinWord(char32_t c) {
  return IsAlphanumeric(c) || (c >= 0xC0 && c < 0x250 && c != U'×' && c != U'÷');
}

// Sorted words serve as a trie: each character narrows the range that shares a prefix.
class WordList final : public UserForm {
 public:
  explicit WordList(const std::vector<std::string>& words) {
    entries_.reserve(words.size());
    for (const std::string& word : words) {
      const Characters characters(text::Trim(word));
      std::u32string key(characters.size(), 0);
      for (size_t at = 0; at < key.size(); ++at) key[at] = WithoutCase(characters[at]);
      if (!key.empty()) entries_.push_back({std::move(key), word});
    }
    std::ranges::stable_sort(entries_, {}, &Entry::key);
    const auto repeated = std::ranges::unique(entries_, {}, &Entry::key);
    entries_.erase(repeated.begin(), repeated.end());
  }

  std::vector<Identifier> Find(std::string_view written) const override {
    const Characters text(written);
    std::vector<Identifier> found;
    for (size_t at = 0; at < text.size();) {
      const Entry* word = InsideWord(text, at) ? nullptr : LongestAt(text, at);
      if (word != nullptr) found.push_back({text.Bytes(at, at + word->key.size()), word->spelling});
      at += word != nullptr ? word->key.size() : 1;
    }
    return found;
  }

 private:
  struct Entry {
    std::u32string key;
    std::string spelling;
  };

  static bool InsideWord(const Characters& text, size_t at) {
    return InLatinWord(text[at - 1]) && InLatinWord(text[at]);
  }

  const Entry* LongestAt(const Characters& text, size_t begin) const {
    const Entry* longest = nullptr;
    std::span<const Entry> range = entries_;
    for (size_t depth = 0; !range.empty() && begin + depth < text.size(); ++depth) {
      range = std::ranges::equal_range(range, WithoutCase(text[begin + depth]), {},
                                       [depth](const Entry& entry) { return entry.key[depth]; });
      if (range.empty() || range.front().key.size() > depth + 1) continue;
      if (!InsideWord(text, begin + depth + 1)) longest = &range.front();
      range = range.subspan(1);
    }
    return longest;
  }

  std::vector<Entry> entries_;
};

}  // namespace

std::shared_ptr<const UserForm> CompileWords(const std::vector<std::string>& words) {
  return std::make_shared<const WordList>(words);
}

}  // namespace xiyi::analysis::identifiers
