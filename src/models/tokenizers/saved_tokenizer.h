#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace xiyi::text {

// The tables of the Pipeline that transformers 5's AutoTokenizer makes of a folder. The tokenizer's
// class decides the steps: it takes the vocabulary from the files and its settings from
// tokenizer_config.json. Only the generic class follows all of tokenizer.json.
//
// Throws Error(kModel), naming the file and whatever in it xiyi does not implement.
std::string CompileSavedTokenizer(const fs::path& folder, std::string_view model_type,
                                  bool lower_case);

}  // namespace xiyi::text
