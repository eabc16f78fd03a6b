// A model gives a span's words, since it cannot count characters, and they are found in the text.
#include <algorithm>
#include <optional>
#include <tuple>

#include "analysis/opinion/answer.h"
#include "base/text/unicode.h"

namespace xiyi::opinion {
namespace {

constexpr std::string_view kWrongForm = "does not have the form that was asked for";

// In code points.
using Place = text::Span;

// A text, to be searched.
class Haystack {
 public:
  explicit Haystack(std::string_view text) {
    constexpr std::u32string_view kSentenceEnds = U"\n。！？；!?;";
    size_t sentence = 0;
    for (size_t at = 0; at < text.size();) {
      const text::Character character = text::Decode(text, at);
      if (const char32_t code = Folded(character.code); code != 0) {
        folded_ += code;
        unfolded_.push_back(codes_.size());
      }
      if (character.code == ' ' && codes_.ends_with(U'.')) ++sentence;
      sentences_.push_back(sentence);
      if (kSentenceEnds.find(character.code) != std::u32string_view::npos) ++sentence;
      codes_ += character.code;
      offsets_.push_back(at);
      at += character.size;
    }
    offsets_.push_back(text.size());
  }

  size_t size() const { return codes_.size(); }
  text::Span BytesOf(Place place) const { return {offsets_[place.begin], offsets_[place.end]}; }

  // Where `words` are, or if nowhere, where they are but for spaces, width and letter case.
  std::vector<Place> Find(std::string_view words) const {
    std::u32string exact;
    for (size_t at = 0; at < words.size(); at += text::Decode(words, at).size) {
      exact += text::Decode(words, at).code;
    }
    std::vector<Place> places = Occurrences(codes_, exact);
    if (!places.empty()) return places;
    places = Occurrences(folded_, Folded(words));
    for (Place& place : places) place = {unfolded_[place.begin], unfolded_[place.end - 1] + 1};
    return places;
  }

  // As "3" does in "2031".
  bool SplitsAWord(Place place) const { return Joins(place.begin) || Joins(place.end); }

  // In sentences, and then in characters.
  std::pair<size_t, size_t> Distance(Place one, Place other) const {
    if (other.begin < one.begin) std::swap(one, other);
    if (other.begin < one.end) return {};
    return {sentences_[other.begin] - sentences_[one.end - 1], other.begin - one.end + 1};
  }

 private:
  static std::vector<Place> Occurrences(std::u32string_view all, std::u32string_view part) {
    std::vector<Place> places;
    for (size_t at = all.find(part); !part.empty() && at != std::u32string_view::npos;
         at = all.find(part, at + part.size())) {
      places.push_back({at, at + part.size()});
    }
    return places;
  }

  bool Joins(size_t at) const {
    if (at == 0 || at == size()) return false;
    const auto both = [&](char32_t first, char32_t last) {
      const auto within = [&](char32_t code) { return code >= first && code <= last; };
      return within(Folded(codes_[at - 1])) && within(Folded(codes_[at]));
    };
    return both('0', '9') || both('a', 'z');
  }

  std::u32string codes_;
  std::vector<size_t> offsets_;    // Of each code point, and of the end.
  std::vector<size_t> sentences_;  // Of each code point.
  std::u32string folded_;
  std::vector<size_t> unfolded_;  // Where each of folded_ is in codes_.
};

class SpanReader {
 public:
  explicit SpanReader(std::string_view text) : text_(text), haystack_(text) {}

  Answer Read(const Json& reply, const Task& task, size_t top) && {
    std::vector<Mention> mentions = Locate(Listed(reply, task.labels()), std::nullopt);
    if (top > 0 && mentions.size() > top) {
      std::ranges::sort(mentions, {},
                        [](const Mention& one) { return std::pair(one.rank, one.label); });
      mentions.resize(top);
    }
    Add(std::move(mentions), ExtractionResult::kNoParent);
    if (invented_ > found_) FailAnswer("is mostly not in the text's words and the task's labels");
    return {std::move(results_), invented_ == 0};
  }

 private:
  struct Mention {
    const Label* label;
    std::string words;
    const Json* fields;  // Null if it has none.
    size_t rank;         // In its label's list.
    Place place{};
  };

  std::vector<Mention> Listed(const Json& fields, const std::vector<Label>& labels) {
    if (!fields.is_object()) FailAnswer(kWrongForm);
    std::vector<Mention> mentions;
    for (const auto& field : fields.items()) {
      const auto label = std::ranges::find(labels, field.key(), &Label::name);
      if (label == labels.end()) {
        ++invented_;
      } else if (field.value().is_array()) {
        for (size_t rank = 0; const Json& item : field.value())
          List(item, *label, rank++, mentions);
      } else {
        List(field.value(), *label, 0, mentions);
      }
    }
    return mentions;
  }

  void List(const Json& item, const Label& label, size_t rank, std::vector<Mention>& mentions) {
    const Json& words = item.contains("text") ? item["text"] : item;
    if (words.is_null()) return;
    if (!words.is_string() && !words.is_number()) FailAnswer(kWrongForm);
    const std::string given = words.is_string() ? words.get<std::string>() : words.dump();
    if (text::Trim(given).empty()) return;
    // Children under other keys would be lost.
    const bool strays = item.is_object() && item.size() > 1 + item.count("fields");
    if (strays && !label.children.empty()) FailAnswer(kWrongForm);
    const bool has_fields = item.contains("fields") && !item["fields"].empty();
    mentions.push_back(
        {&label, std::string(text::Trim(given)), has_fields ? &item["fields"] : nullptr, rank});
  }

  // Words that a label lists several times get as many of their occurrences. The best are whole
  // words, outside longer siblings, and near the parent.
  std::vector<Mention> Locate(std::vector<Mention> listed, std::optional<Place> parent) {
    // Each search reads the whole text.
    constexpr size_t kMostSearches = 2000;
    std::ranges::stable_sort(listed, {}, [](const Mention& one) {
      return std::tuple(-std::ssize(one.words), std::string_view(one.words), one.label);
    });
    std::vector<bool> covered(listed.empty() ? 0 : haystack_.size());
    const auto cost = [&](Place place) {
      return std::tuple(
          haystack_.SplitsAWord(place), covered[place.begin] && covered[place.end - 1],
          parent ? haystack_.Distance(*parent, place) : std::pair<size_t, size_t>(), place.begin);
    };
    std::vector<Mention> located;
    for (auto next = listed.begin(); next != listed.end();) {
      const auto end = std::find_if(next, listed.end(), [&](const Mention& other) {
        return other.label != next->label || other.words != next->words;
      });
      if (++searches_ > kMostSearches) FailAnswer("has more than 2,000 spans");
      std::vector<Place> places = haystack_.Find(next->words);
      ++(places.empty() ? invented_ : found_);
      const auto wanted = std::min(std::ssize(places), end - next);
      std::ranges::partial_sort(places, places.begin() + wanted, {}, cost);
      places.resize(wanted);
      // A model that repeats itself gains no span that is only part of a word.
      while (places.size() > 1 && haystack_.SplitsAWord(places.back())) places.pop_back();
      std::ranges::sort(places);
      for (size_t i = 0; const Place place : places) {
        located.emplace_back(next[static_cast<ptrdiff_t>(i++)]).place = place;
        for (size_t at = place.begin; at < place.end; ++at) covered[at] = true;
      }
      next = end;
    }
    // Two spellings may have led to one place.
    const auto key = [](const Mention& one) { return std::pair(one.place, one.label); };
    std::ranges::stable_sort(located, {}, key);
    located.erase(std::ranges::unique(located, {}, key).begin(), located.end());
    return located;
  }

  void Add(std::vector<Mention> mentions, int parent) {
    // Sibling labels lie in one array, so their addresses are in the task's order.
    std::ranges::sort(mentions, {},
                      [](const Mention& one) { return std::pair(one.place, one.label); });
    for (const auto& [label, words, fields, rank, place] : mentions) {
      const text::Span bytes = haystack_.BytesOf(place);
      results_.push_back({label->name, std::string(bytes.In(text_)), 1, bytes.begin, bytes.end,
                          place.begin, place.end, parent});
      if (fields == nullptr) continue;
      Add(Locate(Listed(*fields, label->children), place), static_cast<int>(results_.size() - 1));
    }
  }

  std::string_view text_;
  Haystack haystack_;
  std::vector<ExtractionResult> results_;
  size_t searches_ = 0;
  size_t found_ = 0;
  size_t invented_ = 0;
};

}  // namespace

Answer ReadSpans(const Json& reply, const Task& task, std::string_view text, size_t top) {
  return SpanReader(text).Read(reply, task, top);
}

}  // namespace xiyi::opinion
