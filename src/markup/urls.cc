#include "markup/urls.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "markup/characters.h"

namespace xiyi::markup {
namespace {

// So many letters are one word, and a few more may name a folder. More are likely a clause.
constexpr size_t kLongestWord = 4;
constexpr size_t kLongestFolder = 8;
// Looking no further for a delimiter keeps the search linear.
constexpr size_t kLongestDelimited = 2048;
constexpr size_t kNearby = 40;

bool IsUrlByte(char byte) {
  return static_cast<unsigned char>(byte) > ' ' && byte != '\x82' &&
         std::string_view("<>\"`").find(byte) == std::string_view::npos;
}

// Without the punctuation of the sentence around it.
size_t UrlLength(std::string_view url) {
  auto round = std::ranges::count(url, ')') - std::ranges::count(url, '(');
  auto square = std::ranges::count(url, ']') - std::ranges::count(url, '[');
  while (std::string_view(".,:;!?'*_~([").find(url.back()) != url.npos ||
         (url.back() == ')' && round-- > 0) || (url.back() == ']' && square-- > 0)) {
    if (url.size() == 1) break;
    url.remove_suffix(1);
  }
  return url.size();
}

// Whether `url` would point nowhere without what follows it.
bool IsUnfinished(std::string_view url) {
  return IsAmong(url.back(), U"=#_") || url.ends_with("_(") || url.ends_with("/wiki/") ||
         url.ends_with("/item/");
}

// Whether a name may begin after `url`. Elsewhere a change of script is the end of the URL.
bool AwaitsName(std::string_view url) {
  if (IsUnfinished(url) || IsAmong(url.back(), U"/-")) return true;
  const size_t slash = url.rfind('/');
  const bool in_path = slash != url.npos && slash > 0 && url[slash - 1] != '/';
  return in_path && (IsAsciiDigit(url.back()) || url.back() == ':');
}

// Whether `rest`, after a name of `size` letters, goes on as a URL does and a sentence does not.
bool GoesOn(std::string_view rest, size_t size) {
  const auto skip = [&](size_t at, auto wanted) {
    while (at < std::min(rest.size(), kNearby) && wanted(rest[at])) ++at;
    return at;
  };
  const auto in_key = [](char byte) { return IsAsciiWord(byte) || byte == '_'; };
  if (rest.starts_with('?') || rest.starts_with('&')) {
    return rest.substr(skip(1, in_key)).starts_with('=');
  }
  if (rest.starts_with('/') || rest.starts_with('=')) return size <= kLongestFolder;
  if (rest.starts_with('_') || rest.starts_with('#')) return rest.size() > 1 && IsUrlByte(rest[1]);
  // A file's extension, perhaps after a date or number.
  rest.remove_prefix(skip(0, [](char byte) { return IsAsciiDigit(byte) || byte == '-'; }));
  return rest.starts_with('.') && rest.size() > 2 && rest[1] >= 'a' && rest[1] <= 'z' &&
         IsAsciiWord(rest[2]) && skip(1, IsAsciiWord) <= 6;
}

class UrlFinder {
 public:
  UrlFinder(const Run& run, std::string_view view, size_t begin)
      : units_(run.units), view_(view), begin_(begin) {}

  size_t Find(size_t end) const {
    bool undelimited = false;
    while (At(end) == kUnspacedLetter) {
      const std::string_view url = UpTo(end);
      const size_t name_end = std::min(view_.find_first_not_of(kUnspacedLetter, end), view_.size());
      const size_t size = name_end - end;
      const bool in_host =
          ((url.ends_with("://") || url.ends_with("www.")) && At(name_end) == '.') ||
          (url.ends_with("\x80.") && size <= kLongestWord);
      if (!in_host && !AwaitsName(url.substr(url.size() - std::min(url.size(), kLongestDelimited))))
        break;
      if (!in_host && !std::exchange(undelimited, true)) {
        if (const auto delimited = DelimitedEnd(end)) return *delimited;
      }
      const bool word = IsUnfinished(url) && size <= kLongestWord;
      if (!in_host && !word && !GoesOn(view_.substr(name_end), size)) break;
      end = name_end;
      while (IsUrlByte(At(end)) && At(end) != kUnspacedLetter) ++end;
    }
    return Trimmed(end);
  }

 private:
  char At(size_t index) const { return index < view_.size() ? view_[index] : '\0'; }
  std::string_view UpTo(size_t end) const { return view_.substr(begin_, end - begin_); }
  size_t Trimmed(size_t end) const { return begin_ + UrlLength(UpTo(end)); }

  // The end of a URL that brackets, quotes, an element or white space set off. `name` is where its
  // first unspaced letter stands.
  std::optional<size_t> DelimitedEnd(size_t name) const {
    constexpr std::u32string_view kOpeners = U"([<\"'`（【《「『“‘";
    constexpr std::u32string_view kClosers = U")]>\"'`）】》」』”’";
    const Unit* before = begin_ > 0 ? &units_[begin_ - 1] : nullptr;
    const size_t opener = before != nullptr ? kOpeners.find(before->code) : kOpeners.npos;
    size_t depth = std::ranges::count(UpTo(name), '(');
    bool has_clauses = false;
    size_t end = name;
    for (; end < view_.size(); ++end) {
      const char32_t code = units_[end].code;
      if (code == '(') ++depth;
      if (code == ')' && depth > 0) {
        --depth;
      } else if (opener != kOpeners.npos && code == kClosers[opener]) {
        return end;
      }
      if (!IsUrlByte(view_[end])) break;
      if (end - name > kLongestDelimited || view_.substr(end).starts_with("://")) return {};
      has_clauses |= IsAmong(code, U",;!.") && At(end + 1) == kUnspacedLetter;
    }
    if (before != nullptr && before->kind == Kind::kOpen && end < view_.size() &&
        units_[end].kind == Kind::kClose && !has_clauses) {
      return Trimmed(end);
    }

    const bool at_end = end == view_.size();
    const bool labelled =
        before == nullptr || IsAmong(before->code, U":：") ||
        (before->IsBlank() && (begin_ == 1 || IsAmong(units_[begin_ - 2].code, U":：")));
    if (has_clauses || !(labelled || before->IsBlank()) || !(at_end || units_[end].IsBlank())) {
      return {};
    }
    // In a sentence with no such letters, they can only be the URL's.
    const std::string_view left =
        view_.substr(begin_ - std::min(begin_, kNearby), std::min(begin_, kNearby));
    const bool foreign = !left.empty() && left.find(kUnspacedLetter) == left.npos;
    const size_t trimmed = Trimmed(end);
    // A sentence ends at its line's end too, so that alone sets off only what is likely a name.
    const size_t letters = std::ranges::count(UpTo(end), kUnspacedLetter);
    const bool likely_name = IsUnfinished(UpTo(name)) || letters <= kLongestWord;
    if (foreign || (trimmed == end && (!at_end || labelled || likely_name))) return trimmed;
    return {};
  }

  const std::vector<Unit>& units_;
  std::string_view view_;
  size_t begin_;
};

}  // namespace

size_t EndOfUrl(const Run& run, std::string_view view, text::Span start) {
  return UrlFinder(run, view, start.begin).Find(start.end);
}

}  // namespace xiyi::markup
