#include "translation/planner.h"

#include <algorithm>

#include "base/format.h"
#include "translation/context.h"
#include "translation/prompt.h"

namespace xiyi::translation {
namespace {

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

Planner::Planner(const Setup& setup, const TranslationOptions& options,
                 std::span<const markup::Passage> passages)
    : setup_(setup),
      options_(options),
      passages_(passages),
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
  const std::string preceding = LastSentences(passages_.first(passage), options_.context_sentences,
                                              ContextTokens(setup_), setup_.generator);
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

  const std::string prompt =
      Prompt({.generation = setup_.generation,
              .target = target_,
              .chinese = IsChinese(heading_.source) || IsChinese(target_.code),
              .text = text,
              .tagged = tagged,
              .context = context,
              .terms = terms,
              .missed = earlier != nullptr ? earlier->missed() : std::span<const Term>(),
              .insists = fault != Fault::kNone,
              .wide_dollars = fault == Fault::kStoppedAtDollar});
  return {.messages = {{generation::Message::Role::kUser, prompt}},
          .max_tokens = max_tokens,
          .sampling = sampling};
}

}  // namespace xiyi::translation
