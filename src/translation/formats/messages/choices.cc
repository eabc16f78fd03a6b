#include "translation/formats/messages/choices.h"

#include <unicode/messagepattern.h>

#include <algorithm>
#include <string>

#include "translation/markup/pattern.h"

namespace xiyi::formats::message {
namespace {

// `part` is the branch's first, and is left at its last.
Branch ReadBranch(const icu::MessagePattern& pattern, int32_t& part) {
  const auto begin_of = [&](int32_t i) { return static_cast<size_t>(pattern.getPatternIndex(i)); };
  const auto end_of = [&](int32_t i) { return static_cast<size_t>(pattern.getPart(i).getLimit()); };
  const int32_t last = pattern.getLimitPartIndex(part);
  Branch branch{{end_of(part), begin_of(last)}, {}};
  while (++part < last) {
    if (pattern.getPartType(part) != UMSGPAT_PART_TYPE_ARG_START) continue;
    const int32_t limit = pattern.getLimitPartIndex(part);
    Choice choice{{begin_of(part), end_of(limit)}, {}};
    while (++part < limit) {
      if (pattern.getPartType(part) != UMSGPAT_PART_TYPE_MSG_START) continue;
      choice.branches.push_back(ReadBranch(pattern, part));
    }
    if (!choice.branches.empty()) branch.choices.push_back(std::move(choice));
  }
  return branch;
}

std::optional<Branch> ParseWithIcu(const std::string& ascii) {
  // This spares ICU a deep recursion. Quoted braces can mislead it, so the parts are checked too.
  size_t depth = 0;
  for (const char byte : ascii) {
    if (byte == '{' && ++depth > kMaxChoiceDepth) return std::nullopt;
    if (byte == '}' && depth > 0) --depth;
  }
  UErrorCode status = U_ZERO_ERROR;
  const icu::MessagePattern pattern(icu::UnicodeString::fromUTF8(ascii), nullptr, status);
  if (U_FAILURE(status)) return std::nullopt;
  for (int32_t part = 0; part < pattern.countParts(); ++part) {
    const icu::MessagePattern::Part& one = pattern.getPart(part);
    if (one.getType() == UMSGPAT_PART_TYPE_MSG_START &&
        one.getValue() > static_cast<int32_t>(kMaxChoiceDepth)) {
      return std::nullopt;
    }
  }
  int32_t part = 0;
  return ReadBranch(pattern, part);
}

// Angular needs no branch for "other", and allows selectors such as "in progress" and "=other".
// An empty branch is put in the room that its long variable's name leaves.
void RelaxAngular(std::string& ascii) {
  static const markup::SearchPattern kHead(
      R"(\{ VAR_ (?: SELECT | PLURAL ) \w*+ ,\  (?: select | plural ) ,)");
  static const markup::SearchPattern kLoose(R"((?<=[A-Za-z]) \  (?=\w) | = (?=[A-Za-z]))");
  if (!kHead.IsIn(ascii)) return;
  const std::string read = ascii;
  kLoose.ForEach(read, [&](text::Span span, std::string_view) { ascii[span.begin] = 'x'; });
  kHead.ForEach(read, [&](text::Span span, std::string_view) {
    std::string head =
        span.In(read).ends_with("select,") ? "{x,select,other{}" : "{x,plural,other{}";
    head.resize(span.size(), ' ');
    std::ranges::copy(head, &ascii[span.begin]);
  });
}

}  // namespace

std::optional<Branch> FindChoices(std::string_view message) {
  static const markup::SearchPattern kStart(
      R"(\{ [^{},]{1,99}+ , \s*+ (?: plural | select(?:ordinal)? | choice ) \s*+ ,)");
  // Other libraries allow names such as user.name and en-US, and Angular has {{name}} in a branch.
  static const markup::SearchPattern kJoiner(R"((?<=[A-Za-z]) [-.] (?=[A-Za-z]))");
  static const markup::SearchPattern kForeign(R"(\{\{ [^{}]++ \}\})");
  if (message.find('{') == message.npos || !kStart.IsIn(message)) {
    return Branch{{0, message.size()}, {}};
  }
  // With a unit for each byte, ICU's offsets are the message's.
  std::string ascii(message);
  std::ranges::replace_if(ascii, [](char byte) { return (byte & 0x80) != 0; }, 'x');
  const auto blank = [&](text::Span span, std::string_view /*mark*/) {
    std::fill_n(&ascii[span.begin], span.size(), 'x');
  };
  kJoiner.ForEach(ascii, blank);
  RelaxAngular(ascii);
  if (auto parsed = ParseWithIcu(ascii); parsed && !parsed->choices.empty()) return parsed;
  // To Flutter an apostrophe is a letter like any other.
  std::ranges::replace(ascii, '\'', 'x');
  if (auto parsed = ParseWithIcu(ascii)) return parsed;
  kForeign.ForEach(ascii, blank);
  return ParseWithIcu(ascii);
}

}  // namespace xiyi::formats::message
