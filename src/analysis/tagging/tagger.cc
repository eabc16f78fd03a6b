#include "analysis/tagging/tagger.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/identifiers/characters.h"
#include "analysis/tagging/crf.h"
#include "base/error.h"

namespace xiyi::tagging {
namespace {

using task::Mark;
using task::Role;

// Tag 0 is outside any mark. The next tags begin these, and the rest continue a mark.
constexpr std::array<Mark, 25> kBegun = {{{Role::kField},
                                          {Role::kField, 1},
                                          {Role::kField, 2},
                                          {Role::kField, 1, true},
                                          {Role::kClass},
                                          {Role::kClass, 1},
                                          {Role::kClass, 2},
                                          {Role::kClass, 1, true},
                                          {Role::kClass, 0, false, true},
                                          {Role::kFallback},
                                          {Role::kMention},
                                          {Role::kNote},
                                          {Role::kNote, 0, true},
                                          {Role::kTag},
                                          {Role::kTag, 0, true},
                                          {Role::kOwner},
                                          {Role::kHeading},
                                          {Role::kDimension},
                                          {Role::kRange},
                                          {Role::kRange, 0, false, true},
                                          {Role::kClaim},
                                          {Role::kSentiment},
                                          {Role::kEntities},
                                          {Role::kMulti},
                                          {Role::kOtherJob}}};

// A token scores its first character, its inner ones and its last with a map each.
enum Place : size_t { kFirst, kInner, kLast };

// What gets a tag: a character, a token of Latin letters, or a line break.
struct Unit {
  text::Span span;
  size_t token;
  Place place;
};

class Prompt {
 public:
  Prompt(std::string_view description, const models::Tagger& model)
      : ids{model.special.cls}, text_(description), tokenizer_(model.tokenizer) {
    for (size_t begin = 0, end = 0; begin < text_.size(); begin = end + 1) {
      end = std::min(text_.find('\n', begin), text_.size());
      const text::Span words = text::Trim(text_, {begin, end});
      if (words.empty()) continue;
      if (ids.size() > 1) AddLineBreak(text::Span{begin, words.begin});
      AddWords(words);
    }
    ids.push_back(model.special.sep);
  }

  std::vector<int32_t> ids;
  std::vector<Unit> units;

 private:
  // The tokenizer reads all white space alike, so marks stand for the break and the indentation.
  void AddLineBreak(text::Span blanks) {
    constexpr size_t kDeepestIndent = 4;
    units.push_back({{blanks.begin, blanks.begin}, ids.size(), kFirst});
    ids.push_back(tokenizer_.Encode("¶").back().id);
    const size_t width =
        2 * text::CountCodePoints(blanks.In(text_)) - std::ranges::count(blanks.In(text_), ' ');
    ids.insert(ids.end(), std::min((width + 1) / 2, kDeepestIndent),
               tokenizer_.Encode("»").back().id);
  }

  void AddWords(text::Span words) {
    size_t done = words.begin;
    for (const text::Token& token : tokenizer_.Encode(words.In(text_))) {
      if (token.id != tokenizer_.WordStartId()) {
        const size_t end = std::max(done, words.begin + token.span.end);
        AddUnits(text::Trim(text_, {std::max(done, words.begin + token.span.begin), end}));
        done = end;
      }
      ids.push_back(token.id);
    }
  }

  void AddUnits(text::Span token) {
    const bool latin = std::ranges::all_of(token.In(text_), analysis::identifiers::IsLetter);
    for (size_t at = token.begin, end = 0; at < token.end; at = end) {
      end = latin ? token.end : at + text::Decode(text_, at).size;
      const Place place = at == token.begin ? kFirst : end == token.end ? kLast : kInner;
      units.push_back({{at, end}, ids.size(), place});
    }
  }

  const std::string_view text_;
  const text::Unigram& tokenizer_;
};

// An empty unit is a line break, over which no mark runs.
std::vector<Mark> MarksOf(std::span<const uint8_t> tags, std::span<const Unit> units) {
  std::vector<Mark> marks;
  bool open = false;
  for (size_t i = 0; i < tags.size(); ++i) {
    if (tags[i] == 0 || units[i].span.empty()) {
      open = false;
    } else if (tags[i] <= kBegun.size()) {
      marks.emplace_back(kBegun[tags[i] - 1]).span = units[i].span;
      open = true;
    } else if (open) {
      marks.back().span.end = units[i].span.end;
    }
  }
  return marks;
}

}  // namespace

std::vector<task::Marking> Tag(std::string_view description, const models::Tagger& model,
                               kernels::Device& device) {
  constexpr size_t kDraws = 200;
  const Prompt prompt(description, model);
  if (prompt.ids.size() > kMaxTokens) {
    Fail(ErrorCode::kLimitExceeded,
         "a description in free wording may have {} tokens, and this has {}; give a schema instead",
         kMaxTokens, prompt.ids.size());
  }
  nn::Sequence sequence;
  const nn::TokenRange all = sequence.Append(prompt.ids, 0);
  sequence.segments = {{all, {all}}};
  sequence.Read(all);
  nn::LabelStates no_labels;
  const nn::Output rows =
      nn::Encode(device, model.encoder, std::array{&std::as_const(sequence)}, no_labels);

  std::vector<float> scores;
  for (const Unit& unit : prompt.units) {
    std::ranges::copy(rows[unit.token].subspan(unit.place * models::kTags, models::kTags),
                      std::back_inserter(scores));
  }
  std::vector<task::Marking> markings;
  for (const Path& path : DrawPaths(scores, model.transitions, models::kTags, kDraws)) {
    markings.push_back({MarksOf(path.tags, prompt.units), path.share});
  }
  return markings;
}

}  // namespace xiyi::tagging
