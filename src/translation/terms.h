#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "xiyi/glossary.h"

namespace xiyi::translation {

// Of either side of a term, in code points.
inline constexpr size_t kLongestTerm = 256;

// Each side on one line, without space at its ends. Throws Error(kInvalidArgument) for a side that
// is blank, too long or not UTF-8.
Term Checked(const Term& term);

// Those whose targets `translation` lacks. Letter case does not matter, and all but the shortest
// targets may be part of a longer word, as inflected and compound forms are.
std::vector<Term> MissedTerms(std::span<const Term> terms, std::string_view translation);

}  // namespace xiyi::translation
