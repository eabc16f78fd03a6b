#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "xiyi/mask.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// Finds the personal data in a text. Where it is in doubt, it finds more.
namespace xiyi::masking {

struct Finding {
  text::Span span;
  MaskKind kind;
  std::u32string key;  // The same for each spelling of a value.
  // False for several findings that overlapped, and for a part of a name.
  bool whole = true;
};

// What the model is asked, if it is needed for these kinds.
bool NeedsModel(std::span<const MaskKind> kinds);
const Task& ModelTask();
Options ModelOptions(const MaskOptions& options);

// `proposed` is the model's answer, and no `kinds` means all. The findings are in the text's order
// and do not overlap.
std::vector<Finding> Detect(std::string_view source, std::span<const ExtractionResult> proposed,
                            std::span<const MaskKind> kinds);

}  // namespace xiyi::masking
