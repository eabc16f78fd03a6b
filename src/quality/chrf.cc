#include "quality/chrf.h"

#include <string>
#include <unordered_map>

#include "text/unicode.h"

namespace xiyi::quality {
namespace {

std::u32string WithoutSpace(std::string_view text) {
  std::u32string codes;
  for (size_t at = 0; at < text.size();) {
    const auto [code, size, valid] = text::Decode(text, at);
    // Python splits at these four separators too.
    if (!text::IsSpace(code) && (code < 0x1C || code > 0x1F)) codes += code;
    at += size;
  }
  return codes;
}

}  // namespace

Chrf::Chrf(std::string_view translation, std::string_view reference) {
  const std::u32string made = WithoutSpace(translation);
  const std::u32string expected = WithoutSpace(reference);
  // An order that the reference is too short for does not count against the translation.
  for (size_t size = 1; size <= orders_.size() && size <= expected.size(); ++size) {
    Counts& counts = orders_[size - 1];
    std::unordered_map<std::u32string_view, size_t> unmatched;
    for (; counts.expected + size <= expected.size(); ++counts.expected) {
      ++unmatched[std::u32string_view(expected).substr(counts.expected, size)];
    }
    for (; counts.made + size <= made.size(); ++counts.made) {
      const auto found = unmatched.find(std::u32string_view(made).substr(counts.made, size));
      if (found == unmatched.end() || found->second == 0) continue;
      --found->second;
      ++counts.matched;
    }
  }
}

Chrf& Chrf::operator+=(const Chrf& other) {
  for (size_t order = 0; order < orders_.size(); ++order) {
    orders_[order].made += other.orders_[order].made;
    orders_[order].expected += other.orders_[order].expected;
    orders_[order].matched += other.orders_[order].matched;
  }
  return *this;
}

double Chrf::score() const {
  constexpr double kBetaSquared = 4;
  double precision = 0;
  double recall = 0;
  double orders = 0;
  for (const auto& [made, expected, matched] : orders_) {
    if (made == 0) continue;
    precision += static_cast<double>(matched) / static_cast<double>(made);
    recall += static_cast<double>(matched) / static_cast<double>(expected);
    ++orders;
  }
  if (precision == 0) return 0;
  return 100 * (1 + kBetaSquared) * precision * recall / (kBetaSquared * precision + recall) /
         orders;
}

}  // namespace xiyi::quality
