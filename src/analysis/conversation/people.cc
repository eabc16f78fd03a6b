#include "analysis/conversation/people.h"

#include <algorithm>
#include <array>

#include "files/transcripts/speakers.h"

namespace xiyi::analysis::conversation {
namespace {

using namespace std::string_view_literals;

constexpr std::array kSelf = {"我"sv,   "我自己"sv, "我来"sv, "我这边"sv, "我们"sv,
                              "我們"sv, "本人"sv,   "俺"sv,   "I"sv,      "me"sv};
constexpr std::array kOther = {"你"sv, "您"sv, "你这边"sv, "你们"sv, "你們"sv, "you"sv, "You"sv};
constexpr std::array kBeforeName = {"老"sv, "小"sv, "阿"sv, "大"sv};
constexpr std::array kAfterName = {"总"sv,   "工"sv,   "哥"sv,   "姐"sv,   "经理"sv, "老师"sv,
                                   "主任"sv, "师傅"sv, "医生"sv, "先生"sv, "女士"sv, "总监"sv};

// These bound the time that one span takes.
constexpr size_t kMostSpeakers = 256;
constexpr size_t kLinesSearched = 16;
// In bytes: two Chinese characters, which most given names and forms of address have.
constexpr size_t kShortName = 6;

// Whether these words are a short way to call someone of this name.
bool Calls(std::string_view words, std::string_view name) {
  if (name.starts_with(words) && name.substr(words.size()).starts_with(' ')) return true;
  const bool titled_before = std::ranges::any_of(kBeforeName, [&](std::string_view title) {
    const std::string_view part = words.substr(std::min(title.size(), words.size()));
    return words.starts_with(title) && !part.empty() &&
           (name.starts_with(part) || name.ends_with(part));
  });
  const bool titled_after = std::ranges::any_of(kAfterName, [&](std::string_view title) {
    return words.size() > title.size() && words.ends_with(title) &&
           name.starts_with(words.substr(0, words.size() - title.size()));
  });
  return (titled_before || titled_after || (words.size() >= kShortName && name.ends_with(words))) &&
         transcripts::KindOfName(name) == transcripts::NameKind::kPerson;
}

}  // namespace

bool IsPronoun(std::string_view words) {
  return std::ranges::count(kSelf, words) + std::ranges::count(kOther, words) > 0;
}

People::People(const Dialogue& dialogue) : dialogue_(dialogue) {
  for (size_t line = 0; line < dialogue.lines().size() && names_.size() < kMostSpeakers; ++line) {
    const std::string_view name = dialogue.SpeakerOf(line);
    if (!name.empty() && std::ranges::count(names_, name) == 0) names_.push_back(name);
  }
}

// The one speaker whom these words can call.
std::string_view People::Called(std::string_view words) const {
  if (const auto same = std::ranges::find(names_, words); same != names_.end()) return *same;
  const auto calls = [&](std::string_view name) { return Calls(words, name); };
  return std::ranges::count_if(names_, calls) == 1 ? *std::ranges::find_if(names_, calls) : ""sv;
}

// Whoever the line last called before this offset, or else who answers it, or else spoke before it.
std::string_view People::Addressed(size_t line, size_t before) const {
  const std::string_view speaker = dialogue_.SpeakerOf(line);
  const std::string_view said =
      Span{dialogue_.lines()[line].words.begin, before}.In(dialogue_.text());
  std::string_view called;
  for (size_t at = 0; at < said.size(); at += text::Decode(said, at).size) {
    for (const size_t characters : {2, 3}) {
      const std::string_view name =
          Called(Span{at, text::SkipCodePoints(said, at, characters)}.In(said));
      if (!name.empty() && name != speaker) called = name;
    }
  }
  if (!called.empty()) return called;
  const size_t end = std::min(dialogue_.lines().size(), line + kLinesSearched);
  for (size_t next = line + 1; next < end; ++next) {
    if (dialogue_.SpeakerOf(next) != speaker) return dialogue_.SpeakerOf(next);
  }
  for (size_t back = 1; back <= std::min(line, kLinesSearched); ++back) {
    if (dialogue_.SpeakerOf(line - back) != speaker) return dialogue_.SpeakerOf(line - back);
  }
  return {};
}

std::string_view People::Meant(Span span) const {
  const std::string_view words = span.In(dialogue_.text());
  const size_t line = dialogue_.LineOf(span);
  if (span.begin < dialogue_.lines()[line].words.begin || std::ranges::count(kSelf, words) > 0) {
    return dialogue_.SpeakerOf(line);
  }
  return std::ranges::count(kOther, words) > 0 ? Addressed(line, span.begin) : Called(words);
}

}  // namespace xiyi::analysis::conversation
