#include "analysis/masking/detection.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/identifiers/identifiers.h"
#include "analysis/masking/accounts.h"
#include "analysis/masking/addresses.h"
#include "analysis/masking/names.h"

namespace xiyi::masking {
namespace {

namespace identifiers = analysis::identifiers;

constexpr const char* kNameLabel = "人名";
constexpr const char* kAddressLabel = "详细地址";

// Of two types that fit the same characters equally well, the earlier names them.
constexpr std::pair<MaskKind, ValueType> kIdentifierTypes[] = {
    {MaskKind::kEmail, ValueType::kEmail},       {MaskKind::kUrl, ValueType::kUrl},
    {MaskKind::kIdNumber, ValueType::kIdNumber}, {MaskKind::kMobile, ValueType::kMobile},
    {MaskKind::kPhone, ValueType::kPhone},       {MaskKind::kBankCard, ValueType::kBankCard},
    {MaskKind::kPlate, ValueType::kPlate},       {MaskKind::kCreditCode, ValueType::kCreditCode}};

struct Mention {
  Place place;
  MaskKind kind;
  std::u32string key;
  bool whole = true;
};

bool Wanted(std::span<const MaskKind> kinds, MaskKind kind) {
  return kinds.empty() || std::ranges::count(kinds, kind) > 0;
}

void AddIdentifiers(std::string_view source, const Characters& text,
                    std::span<const MaskKind> kinds, std::vector<Mention>& mentions) {
  for (const auto checking : {identifiers::Checking::kStrict, identifiers::Checking::kLenient}) {
    for (const auto& [kind, type] : kIdentifierTypes) {
      if (!Wanted(kinds, kind)) continue;
      for (const auto& [span, words] : identifiers::Find(type, source, checking)) {
        const Characters value(words.empty() ? span.In(source) : std::string_view(words));
        mentions.push_back({text.PlaceOf(span), kind, std::u32string(value.In({0, value.size()}))});
      }
    }
  }
}

// 密码Abc@12345 has the form of a mistyped email address, whose domain the partial style would
// show.
void DropPasswordsTakenForEmails(const Characters& text, std::span<const Mention> others,
                                 std::vector<Mention>& identifiers) {
  std::set<std::pair<size_t, size_t>> accounts;
  for (const Mention& other : others) {
    if (other.kind == MaskKind::kAccount) accounts.emplace(other.place.begin, other.place.end);
  }
  std::erase_if(identifiers, [&](const Mention& one) {
    const std::u32string_view words = text.In(one.place);
    return one.kind == MaskKind::kEmail && words.find('.', words.find('@')) == words.npos &&
           accounts.contains({one.place.begin, one.place.end});
  });
}

// Finds again what was found once, in any spacing, width and letter case.
class Repeats {
 public:
  void Add(std::u32string_view spelling, const Mention& mention) {
    // This keeps the search linear.
    constexpr size_t kLongest = 48;
    if (spelling.size() < 2 || spelling.size() > kLongest) return;
    size_t node = 0;
    for (const char32_t code : spelling) {
      node = edges_.try_emplace({node, code}, edges_.size() + 1).first->second;
    }
    ends_.try_emplace(node, mention);
  }

  // The longest that starts at each character.
  void Find(const Characters& text, std::vector<Mention>& mentions) const {
    for (size_t begin = 0; begin < text.size() && !ends_.empty(); ++begin) {
      if (text.SplitsAWord(begin)) continue;
      const Mention* longest = nullptr;
      Place place{begin, begin};
      for (size_t at = begin, node = 0;; ++at) {
        if (at > begin && IsAmong(text[at], U" ·•._-")) ++at;
        const auto edge = edges_.find({node, text[at]});
        if (edge == edges_.end()) break;
        node = edge->second;
        const auto end = ends_.find(node);
        if (end == ends_.end() || text.SplitsAWord(at + 1)) continue;
        longest = &end->second;
        place.end = at + 1;
      }
      if (longest != nullptr)
        mentions.push_back({place, longest->kind, longest->key, longest->whole});
    }
  }

 private:
  std::map<std::pair<size_t, char32_t>, size_t> edges_;  // Of a trie, whose root is 0.
  std::map<size_t, Mention> ends_;
};

// Adds the other mentions of each, of each given name, and of the `identifiers`.
void AddRepeats(const Characters& text, std::span<const Mention> identifiers,
                std::vector<Mention>& mentions) {
  // Elsewhere the digits of a shorter one, such as a hotline, may well be an amount.
  constexpr size_t kShortestIdentifier = 7;
  Repeats repeats;
  for (const Mention& mention : identifiers) {
    const std::u32string spelling = text.KeyOf(mention.place);
    if (spelling.size() >= kShortestIdentifier) repeats.Add(spelling, mention);
  }
  // A given name that the model found by itself is still its owner's, so those are added first.
  for (const Mention& mention : mentions) {
    if (mention.kind != MaskKind::kName) continue;
    repeats.Add(GivenNameOf(mention.key), {{}, mention.kind, mention.key, false});
  }
  for (const Mention& mention : mentions) repeats.Add(text.KeyOf(mention.place), mention);
  std::vector<Mention> all;
  repeats.Find(text, all);
  std::ranges::move(mentions, std::back_inserter(all));
  mentions = std::move(all);
}

// Mentions that overlap become one finding, of the kind of the longest, or else of the first.
std::vector<Finding> Merged(const Characters& text, const std::vector<Mention>& mentions) {
  std::vector<const Mention*> sorted;
  for (const Mention& mention : mentions) {
    if (!mention.place.empty()) sorted.push_back(&mention);
  }
  std::ranges::stable_sort(sorted, {}, [](const Mention* one) { return one->place.begin; });
  std::vector<Finding> findings;
  for (auto next = sorted.begin(); next != sorted.end();) {
    const Mention* best = *next;
    Place place = best->place;
    for (; next != sorted.end() && (*next)->place.begin < place.end; ++next) {
      place.end = std::max(place.end, (*next)->place.end);
      if ((*next)->place.size() > best->place.size()) best = *next;
    }
    const bool same = best->place == place;
    findings.push_back({text.BytesOf(place), best->kind, same ? best->key : text.KeyOf(place),
                        best->whole && (same || best->kind == MaskKind::kAddress)});
  }
  return findings;
}

}  // namespace

bool NeedsModel(std::span<const MaskKind> kinds) {
  return Wanted(kinds, MaskKind::kName) || Wanted(kinds, MaskKind::kAddress);
}

const Task& ModelTask() {
  // Never freed, so that it outlives any thread still at work when the process exits.
  static const Task* const task =
      new Task(Task::FromLabels({{.name = kNameLabel, .type = ValueType::kText},
                                 {.name = kAddressLabel, .type = ValueType::kText}},
                                TaskKind::kExtract));
  return *task;
}

Options ModelOptions(const MaskOptions& options) {
  constexpr float kDefaultThreshold = 0.2F;
  Options made;
  made.threshold = options.threshold.value_or(kDefaultThreshold);
  made.deadline = options.deadline;
  made.cancelled = options.cancelled;
  made.priority = options.priority;
  return made;
}

std::vector<Finding> Detect(std::string_view source, std::span<const ExtractionResult> proposed,
                            std::span<const MaskKind> kinds) {
  const Characters text(source);
  const auto places_of = [&](std::string_view label) {
    std::vector<Place> places;
    for (const ExtractionResult& result : proposed) {
      if (result.type == label) places.push_back(text.PlaceOf({result.start_pos, result.end_pos}));
    }
    return places;
  };
  std::vector<Mention> others;
  const auto add = [&](MaskKind kind, const auto& find) {
    if (!Wanted(kinds, kind)) return;
    for (const Place place : find()) {
      const std::u32string key = text.KeyOf(place);
      others.push_back({place, kind, kind == MaskKind::kAccount ? WithPlainDigits(key) : key});
    }
  };
  add(MaskKind::kAccount, [&] { return FindAccounts(text); });
  add(MaskKind::kAddress, [&] { return FindAddresses(text, places_of(kAddressLabel)); });
  add(MaskKind::kName, [&] { return FindNames(source, text, places_of(kNameLabel)); });

  std::vector<Mention> mentions;
  AddIdentifiers(source, text, kinds, mentions);
  DropPasswordsTakenForEmails(text, others, mentions);
  AddRepeats(text, mentions, others);
  std::ranges::move(others, std::back_inserter(mentions));
  return Merged(text, mentions);
}

}  // namespace xiyi::masking
