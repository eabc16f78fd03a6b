#pragma once

#include <functional>
#include <vector>

#include "analysis/typing.h"

namespace xiyi::analysis {

// What a label's claims compete for with those of its siblings.
enum class Rivalry {
  kNone,
  kForOneSpan,        // The same span. Different things may overlap, as a city and a school do.
  kForItsCharacters,  // An identifier is one thing, and no part of it is another.
};

// Lowers the logit of each claim that has a stronger rival. Near ties between untyped labels both
// stand, since a span can be two things, such as a name and an owner.
void WeighRivals(std::vector<Claim>& claims, const std::function<Rivalry(const Label&)>& rivalry);

}  // namespace xiyi::analysis
