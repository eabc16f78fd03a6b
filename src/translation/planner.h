#pragma once

#include <span>
#include <string>
#include <string_view>

#include "generation/generator.h"
#include "markup/document.h"
#include "translation/languages.h"
#include "xiyi/translator.h"

namespace xiyi::translation {

// The model and the settings that all texts share.
struct Setup {
  generation::Generator& generator;
  Generation generation;
  size_t passage_tokens;
};

// A copy with only as much of the context's end as a prompt shows. The rest is never read.
TranslationOptions WithShownContext(const Setup& setup, const TranslationOptions& options);

// Words the requests for one text's passages.
class Planner {
 public:
  // Borrows them all; `options` are from WithShownContext. Throws Error(kInvalidArgument) for an
  // unlisted language.
  Planner(const Setup& setup, const TranslationOptions& options,
          std::span<const markup::Passage> passages);

  // The languages, and any note on the text as a whole.
  const Translation& heading() const { return heading_; }

  // `missed` are those of `terms` that an earlier answer lacked.
  generation::Request RequestFor(size_t passage, std::span<const Term> terms,
                                 std::span<const Term> missed = {}) const;

 private:
  const Setup& setup_;
  const TranslationOptions& options_;
  std::span<const markup::Passage> passages_;
  Language target_;
  size_t growth_;
  Translation heading_;
};

}  // namespace xiyi::translation
