#pragma once

#include <vector>

#include "analysis/identifiers/characters.h"
#include "analysis/identifiers/identifiers.h"

namespace xiyi::analysis::identifiers {

// kMobile, kPhone, kIdNumber or kBankCard. A number is never of two of these, but for mobiles.
std::vector<Identifier> FindNumbers(ValueType type, const Characters& text, Checking checking);

std::vector<Identifier> FindEmails(const Characters& text, Checking checking);
std::vector<Identifier> FindUrls(const Characters& text);

std::vector<Identifier> FindPlates(const Characters& text, Checking checking);
std::vector<Identifier> FindCreditCodes(const Characters& text, Checking checking);
std::vector<Identifier> FindCodes(const Characters& text);

}  // namespace xiyi::analysis::identifiers
