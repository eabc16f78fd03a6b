#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "xiyi/export.h"

namespace xiyi {

struct Language {
  std::string code;  // Such as "zh" or "zh-Hant".
  std::string english_name;
  std::string chinese_name;
};

struct DetectedLanguage {
  std::string code;
  float confidence;  // From 0 to 1.
};

// Best first, and empty if the language is unknown. A word or two give only a guess, with a
// confidence of at most 0.5. It needs no model.
XIYI_API std::vector<DetectedLanguage> DetectLanguage(std::string_view text);

}  // namespace xiyi
