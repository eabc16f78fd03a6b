#include "analysis/learning/ngrams.h"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "base/text/unicode.h"

namespace xiyi::learning {
namespace {

enum class Run { kNone, kLetters, kDigits };

// Han and other scripts without spaces have no letter case.
Run RunOf(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  if (category == UTF8PROC_CATEGORY_LL) return Run::kLetters;
  return category == UTF8PROC_CATEGORY_ND ? Run::kDigits : Run::kNone;
}

// Each n-gram's hash and count.
std::vector<std::pair<uint64_t, uint32_t>> CountNgrams(std::string_view text) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  std::vector<uint64_t> hashes;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const text::Character first = text::Decode(text, at);
    at += first.size;
    if (text::IsSpace(first.code)) continue;
    const Run run = RunOf(first.code);
    while (run != Run::kNone && at < text.size() && RunOf(text::Decode(text, at).code) == run) {
      at += text::Decode(text, at).size;
    }
    hashes.push_back(std::hash<std::string_view>()(text.substr(begin, at - begin)));
  }
  for (size_t i = 1, terms = hashes.size(); i < terms; ++i) {
    hashes.push_back(hashes[i - 1] * kOdd + hashes[i]);
  }
  std::ranges::sort(hashes);
  std::vector<std::pair<uint64_t, uint32_t>> counts;
  for (const uint64_t hash : hashes) {
    if (counts.empty() || counts.back().first != hash) counts.emplace_back(hash, 0);
    ++counts.back().second;
  }
  return counts;
}

}  // namespace

std::string Normalised(std::string_view text) {
  const std::string valid = text::ToValidUtf8(text::Trim(text));
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid.data()),
                   static_cast<utf8proc_ssize_t>(valid.size()), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_COMPAT | UTF8PROC_COMPOSE |
                                                  UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
  return {mapped, mapped + size};
}

float Dot(const SparseVector& a, const SparseVector& b) {
  float sum = 0;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (a[i].index == b[j].index) sum += a[i].weight * b[j].weight;
    a[i].index < b[j].index ? ++i : ++j;
  }
  return sum;
}

Ngrams::Ngrams(std::span<const std::string> texts) {
  for (const std::string& text : texts) {
    for (const auto& [hash, count] : CountNgrams(text)) {
      const auto [entry, added] = indices_.try_emplace(hash, idf_.size());
      if (added) idf_.push_back(0);
      ++idf_[entry->second];
    }
  }
  const auto idf = [&](float count) {
    return 1 + std::log(static_cast<float>(1 + texts.size()) / (1 + count));
  };
  std::ranges::transform(idf_, idf_.begin(), idf);
  unseen_idf_ = idf(0);
}

SparseVector Ngrams::Of(std::string_view text) const {
  SparseVector vector;
  float squares = 0;
  for (const auto& [hash, count] : CountNgrams(text)) {
    const auto known = indices_.find(hash);
    const float weight = (1 + std::log(static_cast<float>(count))) *
                         (known == indices_.end() ? unseen_idf_ : idf_[known->second]);
    squares += weight * weight;
    if (known != indices_.end()) vector.push_back({known->second, weight});
  }
  for (Weighted& entry : vector) entry.weight /= std::sqrt(squares);
  std::ranges::sort(vector, {}, &Weighted::index);
  return vector;
}

}  // namespace xiyi::learning
