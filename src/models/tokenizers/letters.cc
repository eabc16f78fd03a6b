#include "models/tokenizers/letters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <optional>

namespace xiyi::text {
namespace {

size_t Utf8Size(char32_t code) { return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000); }

int CombiningClass(char32_t code, Unicode version) {
  if (code < 0x300) return 0;
  const int combining = utf8proc_get_property(static_cast<int32_t>(code))->combining_class;
  return combining != 0 && HasNormalForm(code, version) ? combining : 0;
}

std::vector<Edit> Decomposed(std::span<const Letter> letters, bool compatible, Unicode version) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatible ? UTF8PROC_COMPAT : 0));
  std::vector<Edit> edits;
  edits.reserve(letters.size());
  for (const Letter& letter : letters) {
    if (letter.code < 0x80 || !HasNormalForm(letter.code, version)) {
      edits.push_back({letter.code, 0});
      continue;
    }
    std::array<utf8proc_int32_t, 18> parts;  // U+FDFA has the most.
    const auto count = utf8proc_decompose_char(static_cast<int32_t>(letter.code), parts.data(),
                                               parts.size(), options, nullptr);
    for (int i = 0; i < count; ++i) edits.push_back({static_cast<char32_t>(parts[i]), i > 0});
  }
  const auto class_of = [&](const Edit& edit) { return CombiningClass(edit.code, version); };
  for (auto marks = edits.begin(); marks != edits.end();) {
    const auto end = std::ranges::find(marks + 1, edits.end(), 0, class_of);
    if (end - marks > 1) std::ranges::stable_sort(marks, end, {}, class_of);
    marks = end;
  }
  return edits;
}

std::optional<char32_t> Composite(char32_t first, char32_t second, Unicode version) {
  // No second part is a Latin letter or a Chinese character. utf8proc takes U+11A7 for one.
  if (second < 0x300 || second == 0x11A7 || (second > 0x309A && second < 0x10000)) {
    return std::nullopt;
  }
  std::array pair = {static_cast<utf8proc_int32_t>(first), static_cast<utf8proc_int32_t>(second)};
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  if (utf8proc_normalize_utf32(pair.data(), pair.size(), kOptions) != 1) return std::nullopt;
  const auto composite = static_cast<char32_t>(pair[0]);
  return HasNormalForm(composite, version) ? std::optional(composite) : std::nullopt;
}

void Compose(std::vector<Edit>& edits, Unicode version) {
  Edit* starter = nullptr;
  int last_class = -1;  // Of the last mark that was kept since the starter.
  size_t kept = 0;
  for (const Edit edit : edits) {
    const int combining = CombiningClass(edit.code, version);
    if (starter != nullptr && last_class < combining) {
      if (const auto composite = Composite(starter->code, edit.code, version)) {
        *starter = {*composite, starter->change + edit.change - 1};
        continue;
      }
    }
    if (combining == 0) starter = &edits[kept];
    last_class = combining == 0 ? -1 : combining;
    edits[kept++] = edit;
  }
  edits.resize(kept);
}

}  // namespace

std::vector<Letter> LettersOf(std::string_view text) {
  std::vector<Letter> letters;
  letters.reserve(std::min<size_t>(text.size(), 1024));
  for (size_t at = 0; at < text.size();) {
    const Character character = Decode(text, at);
    letters.push_back({character.code, {at, at + character.size}});
    at += character.size;
  }
  return letters;
}

std::string ToUtf8(std::span<const Letter> letters) {
  std::string text;
  text.reserve(letters.size());
  for (const Letter& letter : letters) {
    if (letter.code < 0x80) {
      text += static_cast<char>(letter.code);
    } else {
      AppendUtf8(letter.code, text);
    }
  }
  return text;
}

void PlaceInSource(std::span<const Letter> letters, std::span<Token> tokens) {
  size_t index = 0;
  size_t begin = 0;  // Of that letter's bytes.
  const auto source_of = [&](size_t byte) {
    while (byte < begin) begin -= Utf8Size(letters[--index].code);
    while (byte >= begin + Utf8Size(letters[index].code)) begin += Utf8Size(letters[index++].code);
    return letters[index].source;
  };
  for (Token& token : tokens) {
    token.span = {source_of(token.span.begin).begin, source_of(token.span.end - 1).end};
  }
}

std::vector<Letter> Edited(std::span<const Letter> letters, std::span<const Edit> edits) {
  std::vector<Letter> edited;
  edited.reserve(edits.size());
  size_t taken = 0;
  for (const Edit& edit : edits) {
    const size_t reached = std::min(edit.change > 0 ? taken : taken + 1, letters.size());
    const size_t start = letters.front().source.begin;
    edited.push_back({edit.code, reached == 0 ? Span{start, start} : letters[reached - 1].source});
    if (edit.change <= 0) taken += 1 - edit.change;
  }
  return edited;
}

std::vector<Letter> InNormalForm(std::span<const Letter> letters, NormalForm form,
                                 Unicode version) {
  std::vector<Edit> edits = Decomposed(letters, form.compatible, version);
  if (form.composed) Compose(edits, version);
  return Edited(letters, edits);
}

}  // namespace xiyi::text
