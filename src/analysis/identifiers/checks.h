#pragma once

#include <string_view>

// Whether a plain value, in digits and capitals alone, has the form and the check character.
namespace xiyi::analysis::identifiers {

// By its first two digits, as in GB/T 2260.
bool StartsWithProvince(std::string_view digits);

// GB 11643: 18 characters, or the 15 digits of the first generation.
bool IsIdNumber(std::string_view value);

bool IsBankCard(std::string_view digits);

// GB 32100, or an old tax number: a region and an organisation code of GB 11714.
bool IsCreditCode(std::string_view value);

}  // namespace xiyi::analysis::identifiers
