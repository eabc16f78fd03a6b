#pragma once

#include <vector>

#include "analysis/masking/characters.h"

namespace xiyi::masking {

// What could name an account and is of no known type: a long run of digits, written or spoken, that
// is no date or quantity, and what follows a word such as 微信号 or 密码.
std::vector<Place> FindAccounts(const Characters& text);

// Whether the digits that end at `at` count or measure something, as in 300元 and 2.5.
bool EndsAQuantity(const Characters& text, size_t at);

// 幺三八 as 138.
std::u32string WithPlainDigits(std::u32string words);

}  // namespace xiyi::masking
