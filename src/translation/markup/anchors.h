#pragma once

#include <string_view>

#include "translation/markup/run.h"
#include "translation/markup/site.h"

namespace xiyi::markup {

// The content of each Markdown heading of a page, in order: without its marks or underline, but
// with any attribute list.
using Headings = BudgetVector<text::Span>;

// Adds a wrapper for each heading that a link of the page, or of `site`, leads to. It keeps the
// heading's old anchor if the translation changes its slug. `source` has nothing masked.
void KeepAnchors(std::string_view source, Markup markup, const Headings& headings, const Site* site,
                 RunBuilder& builder);

}  // namespace xiyi::markup
