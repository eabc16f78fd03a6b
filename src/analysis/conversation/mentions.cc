#include "analysis/conversation/mentions.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "analysis/learning/ngrams.h"

namespace xiyi::analysis::conversation {
namespace {

// Two wordings are of one thing if they share this much of their n-grams.
constexpr float kSameThing = 0.6F;
// How many earlier things each is compared with, which keeps time linear.
constexpr size_t kThingsCompared = 128;

void SortByPlace(std::vector<Mention>& mentions) {
  std::ranges::stable_sort(mentions, {}, [](const Mention& one) { return one.finding.span; });
}

using Meaning = std::array<std::string_view, 3>;

Meaning MeaningOf(const Finding& finding, std::string_view dialogue) {
  const Value& value = finding.value;
  return {value.text.empty() ? finding.span.In(dialogue) : value.text, value.end, value.currency};
}

// Its digits, numerals and Latin letters, which tell 3号楼 from 4号楼.
std::u32string NumberingOf(std::string_view words) {
  std::u32string numbering;
  for (size_t at = 0; at < words.size(); at += text::Decode(words, at).size) {
    const char32_t code = text::Decode(words, at).code;
    if ((code < 0x80 && std::isalnum(static_cast<int>(code)) != 0) ||
        std::u32string_view(U"一二两三四五六七八九十").find(code) != std::u32string_view::npos) {
      numbering += code;
    }
  }
  return numbering;
}

bool NameOneThing(std::string_view first, std::string_view second) {
  if (learning::SharedNgrams(first, second) < kSameThing) return false;
  const std::u32string of_first = NumberingOf(first);
  const std::u32string of_second = NumberingOf(second);
  return of_first.empty() || of_second.empty() || of_first == of_second;
}

// Whether nothing but a date tells them apart. A task for two people is two tasks.
bool Agree(const Mention& first, const Mention& second, std::string_view dialogue) {
  return std::ranges::all_of(second.children, [&](const Mention& child) {
    const Label* label = child.finding.label;
    if (label->type == ValueType::kDate || label->type == ValueType::kTime) return true;
    auto others = first.children | std::views::filter([&](const Mention& one) {
                    return one.finding.label == label;
                  });
    return others.empty() || std::ranges::any_of(others, [&](const Mention& other) {
             return MeaningOf(other.finding, dialogue) == MeaningOf(child.finding, dialogue);
           });
  });
}

void TakeChildren(Mention& earlier, Mention&& later) {
  std::erase_if(earlier.children, [&](const Mention& old) {
    return std::ranges::any_of(later.children, [&](const Mention& child) {
      return child.finding.label == old.finding.label;
    });
  });
  std::ranges::move(later.children, std::back_inserter(earlier.children));
  SortByPlace(earlier.children);
}

void MergeThings(std::vector<Mention>& mentions, std::string_view dialogue) {
  std::vector<Mention> merged;
  std::vector<size_t> things;
  for (Mention& mention : mentions) {
    if (mention.finding.label->children.empty()) {
      merged.push_back(std::move(mention));
      continue;
    }
    auto recent = things | std::views::reverse | std::views::take(kThingsCompared);
    const auto same = std::ranges::find_if(recent, [&](size_t i) {
      return merged[i].finding.label == mention.finding.label &&
             NameOneThing(merged[i].finding.span.In(dialogue), mention.finding.span.In(dialogue)) &&
             Agree(merged[i], mention, dialogue);
    });
    if (same != recent.end()) {
      TakeChildren(merged[*same], std::move(mention));
    } else {
      things.push_back(merged.size());
      merged.push_back(std::move(mention));
    }
  }
  mentions = std::move(merged);
}

// A parent has one date for each label: the one that was said last.
void KeepLastValues(std::vector<Mention>& mentions, std::string_view dialogue, bool are_children) {
  std::set<std::pair<const Label*, Meaning>> later;
  std::vector<bool> repeated(mentions.size());
  for (size_t i = mentions.size(); i-- > 0;) {
    const Finding& finding = mentions[i].finding;
    const ValueType type = finding.label->type;
    const bool only_one = are_children && (type == ValueType::kDate || type == ValueType::kTime);
    repeated[i] =
        finding.label->children.empty() &&
        !later.emplace(finding.label, only_one ? Meaning() : MeaningOf(finding, dialogue)).second;
  }
  std::vector<Mention> kept;
  for (size_t i = 0; i < mentions.size(); ++i) {
    if (repeated[i]) continue;
    KeepLastValues(mentions[i].children, dialogue, true);
    kept.push_back(std::move(mentions[i]));
  }
  mentions = std::move(kept);
}

}  // namespace

std::vector<Mention> MentionsOf(const std::vector<Finding>& findings, size_t offset,
                                const Dialogue& dialogue, const People& people) {
  // From the last, so that each has its children before it goes to its parent.
  std::vector<std::vector<Mention>> children(findings.size() + 1);
  for (size_t i = findings.size(); i-- > 0;) {
    Mention mention{findings[i], std::move(children[i + 1])};
    Finding& finding = mention.finding;
    finding.span = dialogue.Clipped({offset + finding.span.begin, offset + finding.span.end});
    if (finding.span.empty()) continue;
    if (finding.label->type == ValueType::kText) finding.value.text = people.Meant(finding.span);
    SortByPlace(mention.children);
    children[finding.parent + 1].push_back(std::move(mention));
  }
  SortByPlace(children.front());
  return std::move(children.front());
}

void MergeRepeats(std::vector<Mention>& mentions, std::string_view dialogue) {
  KeepLastValues(mentions, dialogue, false);
  MergeThings(mentions, dialogue);
}

}  // namespace xiyi::analysis::conversation
