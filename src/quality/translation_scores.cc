#include "quality/translation_scores.h"

#include "translation/terms.h"

namespace xiyi::quality {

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
