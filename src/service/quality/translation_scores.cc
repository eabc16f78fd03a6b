#include "service/quality/translation_scores.h"

#include <string>
#include <unordered_map>

#include "base/text/unicode.h"
#include "translation/terms.h"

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

void TranslationScores::Share::Add(size_t row_kept, size_t row_expected) {
  if (row_expected == 0) return;
  kept += row_kept;
  expected += row_expected;
  ratio.AddRow(row_kept, row_expected);
}

OrderedJson TranslationScores::Share::Report() const {
  const auto [low, high] = ratio.interval();
  return {{"expected", expected},
          {"kept", kept},
          {"rate", Rounded(ratio.value())},
          {"rate_interval", {Rounded(low), Rounded(high)}}};
}

void TranslationScores::Add(const ParallelRow& row, const Translation& made) {
  using Kind = TranslationNote::Kind;
  const std::string text = made.error ? "" : made.text;
  const Chrf chrf(text, row.reference);
  ++rows_;
  chrf_ += chrf;
  terms_.Add(row.terms.size() - translation::MissedTerms(row.terms, text).size(), row.terms.size());

  bool tags_kept = !made.error;
  for (const TranslationNote& note : made.notes) {
    ++notes_[std::string(NameOf(note.kind))];
    if (note.kind == Kind::kTagsMended || note.kind == Kind::kUntranslated) tags_kept = false;
  }
  if (row.tagged) tags_.Add(tags_kept ? 1 : 0, 1);

  const double score = Rounded(chrf.score());
  if (score == 100) return;
  mistakes_.emplace(score, OrderedJson{{"line", row.line},
                                       {"chrf", score},
                                       {"text", row.source},
                                       {"translation", text},
                                       {"reference", row.reference}});
  if (mistakes_.size() > most_mistakes_) mistakes_.erase(std::prev(mistakes_.end()));
}

OrderedJson TranslationScores::Report() const {
  OrderedJson report = {{"rows", rows_}, {"chrf", Rounded(chrf_.score())}};
  if (terms_.expected > 0) report["terms"] = terms_.Report();
  if (tags_.expected > 0) report["tags"] = tags_.Report();
  report["notes"] = notes_;
  report["mistakes"] = OrderedJson::array();
  for (const auto& [score, mistake] : mistakes_) report["mistakes"].push_back(mistake);
  return report;
}

}  // namespace xiyi::quality
