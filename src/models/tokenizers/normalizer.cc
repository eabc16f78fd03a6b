#include "models/tokenizers/normalizer.h"

#include <utf8proc.h>

#include <algorithm>

#include "models/tokenizers/description.h"
#include "models/tokenizers/letters.h"
#include "models/tokenizers/splitter.h"
#include "models/tokenizers/tables.h"
#include "models/tokenizers/unigram.h"

namespace xiyi::text {
namespace {

using Letters = std::vector<Letter>;

struct NormalizerStep {
  enum Kind : uint32_t {
    kClean,
    kSpaceChinese,
    kDropAccents,
    kLowercase,
    kNfd,
    kNfc,
    kNfkd,
    kNfkc,
    kStripLeft,
    kStripRight,
    kPrecompiled,
    kReplaceString,
    kReplaceRegex,
  };

  Kind kind;
  Slice pattern{};  // Or the precompiled table.
  Slice replacement{};
};

void Clean(Letters& letters) {
  std::erase_if(
      letters, [](const Letter& letter) { return IsDropped(letter.code, Unicode::kOfTokenizers); });
  for (Letter& letter : letters) {
    if (IsSpace(letter.code)) letter.code = ' ';
  }
}

void SpaceChinese(Letters& letters) {
  const size_t count = std::ranges::count_if(letters, IsChinese, &Letter::code);
  if (count == 0) return;
  Letters spaced;
  spaced.reserve(letters.size() + 2 * count);
  for (const Letter& letter : letters) {
    const bool chinese = IsChinese(letter.code);
    if (chinese) spaced.push_back({' ', letter.source});
    spaced.push_back(letter);
    if (chinese) spaced.push_back({' ', letter.source});
  }
  letters = std::move(spaced);
}

void DropAccents(Letters& letters) {
  std::erase_if(letters,
                [](const Letter& letter) { return IsAccent(letter.code, Unicode::kOfTokenizers); });
}

void Lowercase(Letters& letters) {
  Letters lowered;
  lowered.reserve(letters.size());
  for (const auto& [code, source] : letters) {
    lowered.push_back(
        {static_cast<char32_t>(utf8proc_tolower(static_cast<int32_t>(code))), source});
    if (code == U'İ') lowered.push_back({U'\u0307', source});  // The only one that becomes two.
  }
  letters = std::move(lowered);
}

void StripLeft(Letters& letters) {
  letters.erase(letters.begin(), std::ranges::find_if_not(letters, IsSpace, &Letter::code));
}

void StripRight(Letters& letters) {
  while (!letters.empty() && IsSpace(letters.back().code)) letters.pop_back();
}

// What is put in takes the source of the last letter that it replaces.
void Replace(const Splitter& pattern, std::span<const Letter> replacement, Letters& letters) {
  const std::string text = ToUtf8(letters);
  const std::vector<Span> matches = pattern.Matches(text);
  if (matches.empty()) return;
  Letters replaced;
  replaced.reserve(letters.size());
  auto next = letters.cbegin();
  size_t done = 0;
  for (const Span match : matches) {
    const auto kept = static_cast<ptrdiff_t>(CountCodePoints(Span{done, match.begin}.In(text)));
    replaced.insert(replaced.end(), next, next + kept);
    next += kept + static_cast<ptrdiff_t>(CountCodePoints(match.In(text)));
    const size_t start = letters.front().source.begin;
    const Span source = next == letters.cbegin() ? Span{start, start} : next[-1].source;
    for (const Letter& letter : replacement) replaced.push_back({letter.code, source});
    done = match.end;
  }
  replaced.insert(replaced.end(), next, letters.cend());
  letters = std::move(replaced);
}

std::function<void(Letters&)> FunctionOf(const NormalizerStep& step, std::string_view characters) {
  using enum NormalizerStep::Kind;
  switch (step.kind) {
    case kClean:
      return Clean;
    case kSpaceChinese:
      return SpaceChinese;
    case kDropAccents:
      return DropAccents;
    case kLowercase:
      return Lowercase;
    case kStripLeft:
      return StripLeft;
    case kStripRight:
      return StripRight;
    case kNfd:
    case kNfc:
    case kNfkd:
    case kNfkc:
      return
          [form = NormalForm{.composed = step.kind == kNfc || step.kind == kNfkc,
                             .compatible = step.kind == kNfkd || step.kind == kNfkc}](
              Letters& letters) { letters = InNormalForm(letters, form, Unicode::kOfTokenizers); };
    case kPrecompiled:
      return [map = CharacterMap(step.pattern.In(characters))](Letters& letters) {
        letters = Edited(letters, map.EditsOf(ToUtf8(letters)));
      };
    case kReplaceString:
    case kReplaceRegex:
      return [pattern =
                  Splitter(step.pattern.In(characters), {.literal = step.kind == kReplaceString}),
              replacement = LettersOf(step.replacement.In(characters))](Letters& letters) {
        Replace(pattern, replacement, letters);
      };
  }
  Fail(ErrorCode::kModel, "the tokenizer's tables are damaged");
}

}  // namespace

void Normalizer::Compile(const Json& description, bool lower_case, std::string& tables) {
  using enum NormalizerStep::Kind;
  constexpr size_t kLongestReplacement = 32;
  std::vector<NormalizerStep> steps;
  std::string characters;
  const auto add_if = [&](bool wanted, NormalizerStep::Kind kind) {
    if (wanted) steps.push_back({kind});
  };
  add_if(lower_case, kLowercase);
  for (const Json* step : StepsOf(description, "normalizers")) {
    const std::string_view type = StringOf(step->at("type"));
    if (type == "BertNormalizer") {
      const bool lowers = FlagOf(*step, "lowercase", true);
      const bool strips = FlagOf(*step, "strip_accents", lowers);
      add_if(FlagOf(*step, "clean_text", true), kClean);
      add_if(FlagOf(*step, "handle_chinese_chars", true), kSpaceChinese);
      add_if(strips, kNfd);
      add_if(strips, kDropAccents);
      add_if(lowers, kLowercase);
    } else if (type == "Lowercase") {
      steps.push_back({kLowercase});
    } else if (type == "NFD" || type == "NFC") {
      steps.push_back({type == "NFD" ? kNfd : kNfc});
    } else if (type == "NFKD" || type == "NFKC") {
      steps.push_back({type == "NFKD" ? kNfkd : kNfkc});
    } else if (type == "Strip") {
      add_if(FlagOf(*step, "strip_left", true), kStripLeft);
      add_if(FlagOf(*step, "strip_right", true), kStripRight);
    } else if (type == "Precompiled") {
      steps.push_back({kPrecompiled, AppendSlice(CharacterTableOf(*step), characters)});
    } else if (type == "Replace") {
      const Json& pattern = step->at("pattern");
      const bool literal = pattern.contains("String");
      const std::string_view replacement = StringOf(step->at("content"));
      if (replacement.size() > kLongestReplacement) {
        FailUnimplemented(Formatted("Replace with over {} bytes", kLongestReplacement));
      }
      steps.push_back({literal ? kReplaceString : kReplaceRegex,
                       AppendSlice(StringOf(pattern.at(literal ? "String" : "Regex")), characters),
                       AppendSlice(replacement, characters)});
    } else {
      FailUnimplemented(Formatted("the normalizer {}", type));
    }
  }
  AppendArray(characters, tables);
  AppendArray(steps, tables);
}

Normalizer::Normalizer(std::string_view& tables) {
  const std::string_view characters = TakeBytes(tables);
  for (const NormalizerStep& step : TakeArray<NormalizerStep>(tables)) {
    steps_.push_back(FunctionOf(step, characters));
  }
}

void Normalizer::Apply(Letters& letters) const {
  // Unicode's own rules make at most 18 characters of one.
  constexpr size_t kMostGrowth = 64;
  const size_t most = kMostGrowth * letters.size();
  for (const auto& step : steps_) {
    if (letters.empty()) return;
    step(letters);
    if (letters.size() > most) {
      Fail(ErrorCode::kLimitExceeded, "the tokenizer makes this text over {} times as long",
           kMostGrowth);
    }
  }
}

}  // namespace xiyi::text
