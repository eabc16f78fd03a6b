#include "models/tokenizers/splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <limits>
#include <new>
#include <optional>
#include <string>

#include "base/error.h"

namespace xiyi::text {
namespace {

std::string MessageOf(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// Patterns are written for Oniguruma. PCRE2's \s also takes U+180E, which is no longer a space.
std::string ForPcre2(std::string_view pattern) {
  std::string result = "(*LF)";
  for (size_t at = 0; at < pattern.size();) {
    const std::string_view item = pattern.substr(at, pattern[at] == '\\' ? 2 : 1);
    result += item == "\\s" ? "\\p{White_Space}" : item == "\\S" ? "\\P{White_Space}" : item;
    at += item.size();
  }
  return result;
}

std::optional<Span> Find(const pcre2_code* code, std::string_view text, size_t from) {
  thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  thread_local const std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)>
      context(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  if (!data || !context) throw std::bad_alloc();
  // Backing out of a long run of spaces takes a step for each.
  pcre2_set_match_limit(context.get(), std::numeric_limits<int32_t>::max());

  const int status = pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                                 PCRE2_NO_UTF_CHECK, data.get(), context.get());
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0) {
    Fail(ErrorCode::kLimitExceeded, "the tokenizer cannot split this text: {}", MessageOf(status));
  }
  const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(data.get());
  return Span{offsets[0], offsets[1]};
}

template <typename Function>
void ForEachMatch(const pcre2_code* code, std::string_view text, const Function& take) {
  for (size_t from = 0; from < text.size();) {
    const std::optional<Span> match = Find(code, text, from);
    if (!match) break;
    take(*match);
    from = match->empty() ? SkipCodePoints(text, match->end, 1) : match->end;
  }
}

bool JoinsPrevious(Splitter::Behavior behavior, bool previous_matched, bool matched) {
  switch (behavior) {
    case Splitter::Behavior::kMergedWithPrevious:
      return matched && !previous_matched;
    case Splitter::Behavior::kMergedWithNext:
      return previous_matched && !matched;
    case Splitter::Behavior::kContiguous:
      return matched == previous_matched;
    default:
      return false;
  }
}

}  // namespace

Splitter::Splitter(std::string_view pattern, Rule rule) : rule_(rule) {
  const std::string source = rule.literal ? std::string(pattern) : ForPcre2(pattern);
  int error = 0;
  size_t offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                            PCRE2_UTF | (rule.literal ? PCRE2_LITERAL
                                                      : PCRE2_UCP | PCRE2_MULTILINE |
                                                            PCRE2_NEVER_BACKSLASH_C),
                            &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) Fail(ErrorCode::kModel, "the pattern {} is wrong: {}", pattern, MessageOf(error));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // If it cannot, the pattern is interpreted.
}

void Splitter::Split(std::string_view text, std::vector<std::string_view>& pieces) const {
  Span piece;
  bool previous_matched = false;
  const auto finish_piece = [&] {
    const bool removed = previous_matched && rule_.behavior == Behavior::kRemoved;
    if (!piece.empty() && !removed) pieces.push_back(piece.In(text));
    piece.begin = piece.end;
  };
  const auto take_up_to = [&](size_t end, bool matched) {
    if (rule_.inverted) matched = !matched;
    if (!JoinsPrevious(rule_.behavior, previous_matched, matched)) finish_piece();
    piece.end = end;
    previous_matched = matched;
  };

  ForEachMatch(code_.get(), text, [&](Span match) {
    if (match.end <= piece.end) return;  // An empty match right after another does not count.
    if (match.begin > piece.end) take_up_to(match.begin, false);
    take_up_to(match.end, true);
  });
  if (piece.end < text.size()) take_up_to(text.size(), false);
  finish_piece();
}

std::vector<Span> Splitter::Matches(std::string_view text) const {
  std::vector<Span> matches;
  const auto take = [&](Span match) {
    if (matches.empty() || match.end > matches.back().end) matches.push_back(match);
  };
  ForEachMatch(code_.get(), text, take);
  if (const std::optional<Span> at_end = Find(code_.get(), text, text.size())) take(*at_end);
  return matches;
}

}  // namespace xiyi::text
