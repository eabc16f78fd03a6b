#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/random.h"
#include "xiyi/markup.h"

namespace xiyi::markup {

struct Case {
  Markup markup;
  std::string_view source;
  std::vector<std::string_view> kept = {};  // All its text, outside code, that no model may change.
};

const std::vector<Case>& Cases();

// A document of nested blocks and inline markup, with nothing kept but code.
std::string RandomDocument(Markup markup, testing::Random& random);

// Scraps of every markup, in any order.
std::string RandomScraps(testing::Random& random);

}  // namespace xiyi::markup
