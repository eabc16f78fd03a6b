#pragma once

#include <string_view>
#include <vector>

#include "analysis/masking/characters.h"

namespace xiyi::masking {

// The model's `proposed` names, the speakers of a transcript, and the names that their form gives
// away, as in 王女士 and 收件人：李明. Roles such as 客服 are left out. `text` is `source`'s.
std::vector<Place> FindNames(std::string_view source, const Characters& text,
                             std::span<const Place> proposed);

// The part of a Chinese name that also stands alone: 晓彤 of 周晓彤. Empty if there is none.
std::u32string_view GivenNameOf(std::u32string_view name);

}  // namespace xiyi::masking
