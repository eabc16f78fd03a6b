#include "translation/formats/messages/accelerator.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <vector>

#include "translation/markup/characters.h"
#include "translation/markup/pattern.h"

namespace xiyi::formats::message {
namespace {

// A longer message is no label.
constexpr size_t kLongestLabel = 160;

// A word with one marker. Its mark tells how sure that is to be an accelerator.
constexpr std::string_view kMarkedWords = R"(
    (*:bracketed) \ ? \( (?: &&? | [_~] ) [A-Za-z0-9] \)
  | (?<![^\s>(\x01\x02/-])
    (?: [A-Z]++ & [A-Z]++s? \b (*SKIP)(*FAIL)
      | (*:sure) (?&letter)*+ &&? (?= (?&letter) | \d )
      | (*:sure) [_~] (?= [A-Z][a-z] | OK\b | [\xc3-\xd4] )
      | (*:capital) [A-Z][a-z]*+ [_~] (?=[a-z])
      | (*:initial) _ (?= (?&letter) | \d )
      | (*:inner) (?: [a-z]{1,3}+ _ (?=[a-z]) | [a-z]++ _ (?=[a-z]{1,3}\b) )
      | (*:inner) [A-Z]{1,3}+ _ (?=[A-Z]{1,3}\b) )
    (?: (?&letter) | \d )++ (?! [_=;&~(] | \.\w )
  | (?(DEFINE) (?<letter> [A-Za-z] | [\xc3-\xdf][\x80-\xbf] )) (*FAIL)
)";

char32_t Capital(char32_t code) { return u_toupper(static_cast<UChar32>(code)); }

// How well a letter would serve. 0 if it would not.
int Fitness(char32_t code, char32_t before, char32_t key) {
  if (Capital(code) == Capital(key)) return markup::IsWordCharacter(before) ? 2 : 3;
  return u_hasBinaryProperty(static_cast<UChar32>(code), UCHAR_CASED) != 0 ? 1 : 0;
}

}  // namespace

std::optional<Accelerator> FindAccelerator(std::string_view view, bool underscores) {
  static const markup::SearchPattern kPattern(kMarkedWords);
  if (view.size() > kLongestLabel || view.find_first_of("&_~") == view.npos) return std::nullopt;
  const bool capitalised = view[0] >= 'A' && view[0] <= 'Z';
  // Elsewhere an underscore within a word is more likely to be part of a name.
  const bool plain =
      view.size() <= kLongestLabel / 2 && view.find_first_of("\2\n\"'`=") == view.npos;
  std::vector<Accelerator> found;
  kPattern.ForEach(view, [&](text::Span word, std::string_view mark) {
    if (mark == "initial" && !capitalised && !underscores) return;
    if (mark == "capital" && !plain) return;
    if (mark == "inner" && (!plain || !capitalised || !underscores)) return;
    const size_t begin = view.find_first_of("&_~", word.begin);
    const text::Span marker{begin, view.find_first_not_of(view[begin], begin)};
    if (view[begin] != '&' && std::ranges::count(view, view[begin]) > 1) return;
    found.push_back({mark == "bracketed" ? word : marker, std::string(marker.In(view)),
                     text::Decode(view, marker.end).code});
  });
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

void MarkAccelerator(const Accelerator& accelerator, std::span<std::string* const> words) {
  std::string* best = nullptr;
  size_t best_at = 0;
  int best_fitness = 0;
  bool caseless = false;
  for (std::string* part : words) {
    char32_t before = ' ';
    for (size_t at = 0; at < part->size();) {
      const text::Character character = text::Decode(*part, at);
      const int fitness = Fitness(character.code, before, accelerator.key);
      caseless |= fitness == 0 && markup::IsLetter(character.code);
      if (fitness > best_fitness) {
        best = part;
        best_at = at;
        best_fitness = fitness;
      }
      before = character.code;
      at += character.size;
    }
  }
  if (best != nullptr && (best_fitness > 1 || !caseless)) {
    best->insert(best_at, accelerator.marker);
    return;
  }
  // The brackets go before a label's closing colon or dots.
  for (size_t i = words.size(); i-- > 0;) {
    size_t end = 0;
    for (size_t at = 0; at < words[i]->size();) {
      const text::Character character = text::Decode(*words[i], at);
      at += character.size;
      if (!text::IsSpace(character.code) && !markup::IsAmong(character.code, U".:…：。")) end = at;
    }
    if (end == 0) continue;
    std::string brackets = "(" + accelerator.marker;
    text::AppendUtf8(Capital(accelerator.key), brackets);
    words[i]->insert(end, brackets.append(")"));
    return;
  }
}

}  // namespace xiyi::formats::message
