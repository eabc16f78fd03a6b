#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/generation/generator.h"
#include "translation/answer.h"
#include "translation/languages.h"
#include "translation/markup/document.h"
#include "translation/scripts.h"
#include "xiyi/translator.h"

namespace xiyi::translation {

// The model and the settings that all texts share.
struct Setup {
  bool Fits(std::string_view passage) const {
    return generator.CountTokens(passage) <= passage_tokens;
  }

  generation::Generator& generator;
  Generation generation;
  size_t passage_tokens;
  bool upstream;
  size_t max_streams;
  std::atomic<size_t> unfinished_texts = 0;
};

inline Translation Failed(Error error) {
  Translation failed;
  failed.error = std::move(error);
  return failed;
}

// A copy with only as much of the context's end as a prompt shows. The rest is never read.
TranslationOptions WithShownContext(const Setup& setup, const TranslationOptions& options);

// What a prompt shows of a passage's own context, after the last sentences before it.
std::string ContextBefore(const Setup& setup, const TranslationOptions& options,
                          std::span<const markup::Passage> preceding, std::string_view own = {});

// Words the requests for one text's passages.
class Planner {
 public:
  // Borrows them all; `options` are from WithShownContext. Throws Error(kInvalidArgument) for an
  // unlisted language. Passages that are not one text have `contexts`, each from ContextBefore.
  Planner(const Setup& setup, const TranslationOptions& options,
          std::span<const markup::Passage> passages, std::span<const std::string> contexts = {});

  // The languages, and any note on the text as a whole.
  const Translation& heading() const { return heading_; }

  const TargetScripts& scripts() const { return scripts_; }

  // For `text`, which is a passage's or half of it. `earlier` is the answer to improve on, if any.
  generation::Request RequestFor(size_t passage, std::string_view text, bool tagged,
                                 std::span<const Term> terms,
                                 const Answer* earlier = nullptr) const;

 private:
  const Setup& setup_;
  const TranslationOptions& options_;
  std::span<const markup::Passage> passages_;
  std::span<const std::string> contexts_;
  Language target_;
  TargetScripts scripts_;
  size_t growth_;
  Translation heading_;
};

}  // namespace xiyi::translation
