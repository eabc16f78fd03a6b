#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <utility>

#include "analysis/quantities/quantities.h"

namespace xiyi::analysis::quantities {

// A Wednesday.
inline constexpr Today kTestDay = std::chrono::year(2024) / 9 / 18;

// "SPAN=VALUE..END CURRENCY" for each, with "?" after one that is not evident, and "*" for a span
// that is the whole text.
inline std::string Found(ValueType type, std::string_view text, const Today& today = kTestDay) {
  std::string out;
  for (const Quantity& quantity : Find(type, text, today)) {
    if (!out.empty()) out += "; ";
    out.append(quantity.span.size() == text.size() ? "*" : quantity.span.In(text));
    out.append("=").append(quantity.value.text);
    if (!quantity.value.end.empty()) out.append("..").append(quantity.value.end);
    if (!quantity.value.currency.empty()) out.append(" ").append(quantity.value.currency);
    if (!quantity.evident) out += '?';
  }
  return out;
}

inline void ExpectFound(ValueType type,
                        std::initializer_list<std::pair<const char*, const char*>> cases,
                        const Today& today = kTestDay) {
  for (const auto& [text, expected] : cases) EXPECT_EQ(Found(type, text, today), expected) << text;
}

}  // namespace xiyi::analysis::quantities
