#pragma once

#include <span>
#include <string>
#include <string_view>

#include "translation/languages.h"
#include "xiyi/glossary.h"

namespace xiyi::translation {

// Stands for "$" where a server would end its answer at that.
inline constexpr std::string_view kWideDollar = "＄";

struct PromptParts {
  Generation generation;
  const Language& target;
  // Whether either side is Chinese, and so the prompt is.
  bool chinese = false;
  std::string_view text{};
  bool tagged = false;
  std::string_view context{};
  std::span<const Term> terms{};
  // Those of the terms that an earlier answer lacked.
  std::span<const Term> missed{};
  // Whether an earlier answer was incomplete, and whether it stopped at a dollar sign.
  bool insists = false;
  bool wide_dollars = false;
};

// The makers' template for these parts. They publish none for two of terms, context and tags
// together, so those are put together from the pieces of theirs. Control tokens in the parts
// are escaped.
std::string Prompt(const PromptParts& parts);

// `answer` without the <target> or <source> around it, unless `text` had those itself.
std::string_view Unwrapped(std::string_view answer, std::string_view text);

}  // namespace xiyi::translation
