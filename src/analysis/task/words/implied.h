#pragma once

#include <array>
#include <string_view>

namespace xiyi::task::words {

// The labels that some requests leave unsaid.
struct Implied {
  std::array<std::string_view, 2> answers;
  std::array<std::string_view, 3> sentiments;
  std::array<std::string_view, 3> entities;
};

inline constexpr Implied kImpliedChinese{
    {"是", "否"}, {"正面", "负面", "中性"}, {"人名", "地名", "机构名"}};
inline constexpr Implied kImpliedEnglish{
    {"yes", "no"}, {"positive", "negative", "neutral"}, {"person", "location", "organization"}};

}  // namespace xiyi::task::words
