#include "translation/planner.h"

#include <unicode/ubrk.h>

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/format.h"
#include "translation/prompt.h"

namespace xiyi::translation {
namespace {

// What a prompt shows beside its passage, within a number of tokens.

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

// As much of the end of `text` as fits.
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

// The last `count` sentences of `passages`, or as many of them as fit, a passage's on each line.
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

// For a word or an idiom that takes a sentence to render.
constexpr size_t kSpareTokens = 32;
// The makers' own cap.
constexpr size_t kUsualMostTokens = 4096;
// For another try after a loop.
constexpr float kPenaltyAfterLoop = 1.15F;

// How many of the answer's tokens one of the source's may become. A stream holds cache for all of
// them, so it is no higher than the script needs: a rare one takes several tokens a letter.
size_t GrowthInto(const Language& target) {
  if (target.code == "en" || IsChinese(target.code)) return 3;
  const std::string script = ScriptOf(target);
  const bool common = script == "Latn" || script == "Cyrl" || script == "Jpan" || script == "Kore";
  return common || target.code == "ar" ? 5 : 12;
}

// From all through the text, and so not its heading or its menu alone.
std::string SampleOf(std::span<const markup::Passage> passages) {
  constexpr size_t kMostPassages = 32;
  constexpr size_t kBytesOfEach = 512;
  std::string sample;
  for (size_t index = 0; index < passages.size(); index += passages.size() / kMostPassages + 1) {
    sample.append(passages[index].words, 0, kBytesOfEach).push_back('\n');
  }
  return sample;
}

size_t ContextTokens(const Setup& setup) {
  return std::clamp<size_t>(2 * setup.passage_tokens, 256, 1024);
}

}  // namespace

TranslationOptions WithShownContext(const Setup& setup, const TranslationOptions& options) {
  const std::string_view given = text::Trim(options.context);
  const std::string_view shown = EndThatFits(given, ContextTokens(setup), setup.generator);
  // Field by field, since a plain copy would take the whole context.
  return {.target = options.target,
          .source = options.source,
          .markup = options.markup,
          .glossary = options.glossary,
          .context = std::string(shown),
          .context_sentences = options.context_sentences,
          .sampling = options.sampling,
          .deadline = options.deadline,
          .cancelled = options.cancelled,
          .priority = options.priority,
          .on_text = options.on_text,
          .context_cut = options.context_cut || shown.size() < given.size()};
}

std::string ContextBefore(const Setup& setup, const TranslationOptions& options,
                          std::span<const markup::Passage> preceding, std::string_view own) {
  const size_t tokens = ContextTokens(setup);
  std::string context =
      LastSentences(preceding, options.context_sentences, tokens, setup.generator);
  if (own.empty()) return context;
  if (!context.empty()) context += '\n';
  return context.append(EndThatFits(text::Trim(own), tokens / 2, setup.generator));
}

Planner::Planner(const Setup& setup, const TranslationOptions& options,
                 std::span<const markup::Passage> passages, std::span<const std::string> contexts)
    : setup_(setup),
      options_(options),
      passages_(passages),
      contexts_(contexts),
      target_(TargetLanguage(options.target, setup.generation)),
      scripts_(target_, setup.generation),
      growth_(GrowthInto(target_)) {
  heading_.target = target_.code;
  if (const std::optional<Language> source = SourceLanguage(options.source)) {
    heading_.source = source->code;
    heading_.source_confidence = 1;
  } else if (const auto guesses = DetectLanguage(SampleOf(passages)); !guesses.empty()) {
    heading_.source = guesses.front().code;
    heading_.source_confidence = guesses.front().confidence;
  }
  if (options.context_cut && !passages.empty()) {
    heading_.notes.push_back(
        {TranslationNote::Kind::kContextCut,
         Formatted("the context is longer than {} tokens, so the model saw only its end",
                   ContextTokens(setup_))});
  }
}

generation::Request Planner::RequestFor(size_t passage, std::string_view text, bool tagged,
                                        std::span<const Term> terms, const Answer* earlier) const {
  const Fault fault = earlier != nullptr ? earlier->fault() : Fault::kNone;
  // The caller's comes first: it is the same for each passage, and so is computed once.
  std::string context = options_.context;
  const std::string preceding = contexts_.empty()
                                    ? ContextBefore(setup_, options_, passages_.first(passage))
                                    : contexts_[passage];
  if (!context.empty() && !preceding.empty()) context += '\n';
  context += preceding;

  const size_t source_tokens = setup_.generator.CountTokens(text);
  size_t max_tokens = kSpareTokens + std::min(growth_ * source_tokens,
                                              std::max(kUsualMostTokens, 2 * source_tokens));
  for (const Term& term : terms) max_tokens += setup_.generator.CountTokens(term.target);
  if (fault == Fault::kCutShort)
    max_tokens = std::max(max_tokens, std::min(2 * max_tokens, kUsualMostTokens));
  Sampling sampling = options_.sampling;
  if (fault == Fault::kLooped) {
    sampling.repetition_penalty = std::max(sampling.repetition_penalty, kPenaltyAfterLoop);
  }

  // A listed passage's answer serves other files too, so only its own words may choose its prompt.
  std::string source = heading_.source;
  if (!contexts_.empty() && !SourceLanguage(options_.source)) {
    const auto guesses = DetectLanguage(passages_[passage].words);
    source = guesses.empty() ? "" : guesses.front().code;
  }

  const std::string prompt =
      Prompt({.generation = setup_.generation,
              .target = target_,
              .chinese = IsChinese(source) || IsChinese(target_.code),
              .text = text,
              .tagged = tagged,
              .context = context,
              .terms = terms,
              .missed = earlier != nullptr ? earlier->missed() : std::span<const Term>(),
              .insists = fault != Fault::kNone,
              .wide_dollars = fault == Fault::kStoppedAtDollar});
  return {.messages = {{generation::Message::Role::kUser, prompt}},
          .max_tokens = max_tokens,
          .expected_tokens = source_tokens,
          .sampling = sampling};
}

}  // namespace xiyi::translation
