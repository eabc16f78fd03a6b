#include "models/tokenizers/pre_tokenizer.h"

#include <algorithm>
#include <vector>

#include "models/tokenizers/characters.h"
#include "models/tokenizers/description.h"
#include "models/tokenizers/tables.h"

namespace xiyi::text {

struct PreTokenizer::Step {
  enum Kind : uint32_t { kAtSpaces, kAtPunctuation, kAtWordEdges, kMetaspace };
  // Which parts of a text Metaspace puts its mark before.
  enum Prepending : uint16_t { kAlways, kFirst, kNever };

  Kind kind;
  char32_t mark = 0;
  Prepending prepending = kAlways;
  uint16_t splits = 0;

  static Step OfMetaspace(const Json& step) {
    const std::string_view mark = StringOf(step.at("replacement"));
    if (CountCodePoints(mark) != 1) {
      Fail(ErrorCode::kModel, "Metaspace's replacement is not one character");
    }
    // Older files have add_prefix_space alone.
    const std::string scheme =
        FlagOf(step, "add_prefix_space", true) ? step.value("prepend_scheme", "always") : "never";
    if (scheme != "always" && scheme != "first" && scheme != "never") {
      FailUnimplemented(Formatted("the prepend_scheme {}", scheme));
    }
    return {kMetaspace, Decode(mark, 0).code,
            scheme == "always"  ? kAlways
            : scheme == "first" ? kFirst
                                : kNever,
            FlagOf(step, "split", true)};
  }

  std::vector<Letter> Marked(std::span<const Letter> letters) const {
    std::vector<Letter> marked;
    marked.reserve(letters.size() + 1);
    const Letter& first = letters.front();
    if (first.code != ' ' && first.code != mark &&
        (prepending == kAlways || (prepending == kFirst && first.source.begin == 0))) {
      marked.push_back({mark, first.source});
    }
    for (const auto& [code, source] : letters)
      marked.push_back({code == ' ' ? mark : code, source});
    return marked;
  }
};

void PreTokenizer::Compile(const Json& description, std::string& tables) {
  std::vector<Step> steps;
  for (const Json* step : StepsOf(description, "pretokenizers")) {
    const std::string_view type = StringOf(step->at("type"));
    if (type == "WhitespaceSplit") {
      steps.push_back({Step::kAtSpaces});
    } else if (type == "BertPreTokenizer" || type == "Whitespace") {
      steps.push_back({Step::kAtSpaces});
      steps.push_back({type == "Whitespace" ? Step::kAtWordEdges : Step::kAtPunctuation});
    } else if (type == "Punctuation") {
      const std::string behavior = step->value("behavior", "Isolated");
      if (behavior != "Isolated") FailUnimplemented(Formatted("Punctuation that is {}", behavior));
      steps.push_back({Step::kAtPunctuation});
    } else if (type == "Metaspace") {
      steps.push_back(Step::OfMetaspace(*step));
    } else {
      FailUnimplemented(Formatted("the pre-tokenizer {} before WordPiece or Unigram", type));
    }
  }
  AppendArray(steps, tables);
}

PreTokenizer::PreTokenizer(std::string_view& tables) {
  const std::span<const Step> steps = TakeArray<Step>(tables);
  steps_ = steps.data();
  count_ = steps.size();
}

void PreTokenizer::SplitFrom(size_t stage, std::span<const Letter> letters,
                             const Receiver& receive) const {
  if (letters.empty()) return;
  if (stage == count_) return receive(letters);
  const Step& step = steps_[stage];
  std::vector<Letter> marked;
  if (step.kind == Step::kMetaspace) letters = marked = step.Marked(letters);

  size_t begin = 0;
  const auto cut = [&](size_t end) {
    SplitFrom(stage + 1, letters.subspan(begin, end - begin), receive);
    begin = end;
  };
  for (size_t at = 0; at < letters.size(); ++at) {
    const char32_t code = letters[at].code;
    switch (step.kind) {
      case Step::kAtSpaces:
        if (!IsSpace(code)) break;
        cut(at);
        ++begin;
        break;
      case Step::kAtPunctuation:
        if (!IsPunctuation(code, Unicode::kOfTokenizers)) break;
        cut(at);
        cut(at + 1);
        break;
      case Step::kAtWordEdges:
        if (IsWordCharacter(code) != IsWordCharacter(letters[begin].code)) cut(at);
        break;
      case Step::kMetaspace:
        if (step.splits && code == step.mark) cut(at);
        break;
    }
  }
  cut(letters.size());
}

}  // namespace xiyi::text
