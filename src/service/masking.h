#pragma once

#include <string_view>
#include <vector>

#include "base/json.h"
#include "service/analysis.h"
#include "service/fields.h"
#include "xiyi/mask.h"

namespace xiyi::service {

// Masking is an ordinary analysis, and then work that needs no model. A front end submits the call,
// and has the answers masked on a thread that it can spare.
struct Masking {
  // Throws for faulty options.
  AnalysisCall CallFor(const AnalysisService& analyzer, const Caller& caller = {}) const;
  // What became of one text. It never throws.
  Masked Of(const Analyses& analyses, size_t index) const;
  // What became of the one text whose pieces the texts are. It never throws.
  Masked OfWhole(const Analyses& analyses) const;

  // All of that, waiting.
  std::vector<Masked> Run(AnalysisService& analyzer) const;
  // The same for one text. Throws its error.
  Masked RunOne(AnalysisService& analyzer) const;

  Texts texts;
  MaskOptions options;
};

// Pieces of whole lines, short enough for the limits on one text's bytes and spans. Only a single
// line makes a piece of more than `max_bytes`.
Texts CutAtLineEnds(std::string_view text, size_t max_bytes);

Fields FieldsOf(MaskOptions& options);
MaskOptions MaskOptionsFromJson(std::string_view json);

std::string_view NameOf(MaskKind kind);
std::string_view NameOf(MaskStyle style);

// {"masked","spans":[{"type","start","end"}]}, or else {"error"}.
OrderedJson MaskedJson(const Masked& masked);

}  // namespace xiyi::service
