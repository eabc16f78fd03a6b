#pragma once

#include <span>
#include <string_view>

#include "translation/markup/run.h"

namespace xiyi::markup {

// Emits tokens that are in order, with one atom for each formula of LaTeX in their characters, as
// MathJax and KaTeX would find it. A formula holds no tag but <br>.
void EmitAroundFormulas(std::span<const Token> tokens, std::string_view bytes, RunBuilder& builder);

}  // namespace xiyi::markup
