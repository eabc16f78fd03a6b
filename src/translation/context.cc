#include "translation/context.h"

#include <unicode/ubrk.h>

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "base/error.h"

namespace xiyi::translation {
namespace {

// Last first, and each with the space after it.
std::vector<std::string_view> SentencesOf(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUTextPointer characters(
      utext_openUTF8(nullptr, text.data(), static_cast<int64_t>(text.size()), &status));
  const icu::LocalUBreakIteratorPointer breaks(ubrk_open(UBRK_SENTENCE, "", nullptr, 0, &status));
  if (U_SUCCESS(status)) ubrk_setUText(breaks.getAlias(), characters.getAlias(), &status);
  if (U_FAILURE(status)) Fail(ErrorCode::kInternal, "ICU failed: {}", u_errorName(status));
  std::vector<std::string_view> sentences;
  for (int32_t end = ubrk_last(breaks.getAlias()); end > 0;) {
    const int32_t begin = ubrk_previous(breaks.getAlias());
    sentences.push_back(text.substr(begin, end - begin));
    end = begin;
  }
  return sentences;
}

}  // namespace

std::string_view EndThatFits(std::string_view text, size_t tokens,
                             const generation::Generator& generator) {
  // More than ordinary text has, so a huge context is not tokenised whole.
  constexpr size_t kBytesOfAToken = 32;
  const auto ending = [&](size_t size) {
    std::string_view end = text.substr(text.size() - size);
    while (!end.empty() && (end.front() & 0xC0) == 0x80) end.remove_prefix(1);
    return text::Trim(end);
  };
  const size_t most = std::min(text.size(), tokens * kBytesOfAToken);
  if (most == text.size() && generator.CountTokens(text) <= tokens) return text;
  size_t fitting = 0;
  for (size_t too_long = most + 1; fitting + 1 < too_long;) {
    const size_t size = (fitting + too_long) / 2;
    (generator.CountTokens(ending(size)) <= tokens ? fitting : too_long) = size;
  }
  return ending(fitting);
}

std::string LastSentences(std::span<const markup::Passage> passages, size_t count, size_t tokens,
                          const generation::Generator& generator) {
  std::string kept;
  for (const markup::Passage& passage : passages | std::views::reverse) {
    if (count == 0) break;
    std::string_view joint = kept.empty() ? "" : "\n";
    for (const std::string_view sentence : SentencesOf(text::Trim(passage.words))) {
      const size_t size = generator.CountTokens(sentence) + joint.size();
      if (count == 0 || size > tokens) return kept;
      --count;
      tokens -= size;
      kept.insert(0, std::exchange(joint, "")).insert(0, sentence);
    }
  }
  return kept;
}

}  // namespace xiyi::translation
