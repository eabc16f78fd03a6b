#include "service/quality/parallel.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/exact_json.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "translation/glossary_file.h"
#include "translation/languages.h"
#include "translation/markup/document.h"
#include "translation/terms.h"

namespace xiyi::quality {
namespace {

using Names = std::vector<std::string>;

// The one column that is named for a language other than the target.
std::optional<size_t> FindOtherLanguage(const Names& names, const TranslationOptions& options) {
  const std::optional<Language> source = translation::SourceLanguage(options.source);
  const std::string target = translation::FindLanguage(options.target).value().code;
  std::optional<size_t> found;
  for (size_t index = 0; index < names.size(); ++index) {
    const std::optional<Language> named = translation::FindLanguage(names[index]);
    if (!named || named->code == target) continue;
    // A column named "id" is the row's identifier, unless the source language is Indonesian.
    if (source ? named->code != source->code : rows::IsSameName(names[index], "id")) continue;
    if (found) return std::nullopt;
    found = index;
  }
  return found;
}

std::string SourceOf(const rows::Row& row, const Names& names, const TranslationOptions& options,
                     std::string_view column) {
  std::optional<size_t> found;
  if (column.empty()) {
    found = FindOtherLanguage(names, options);
    for (const char* usual : {"source", "src", "原文"}) {
      if (!found) found = rows::FindName(names, usual);
    }
  }
  if (!found) found = rows::FindTextColumn(names, column);
  if (!found) {
    Invalid("the row has no source; choose one of {} with --column", rows::QuotedList(names));
  }
  const OrderedJson& field = row.fields[names[*found]];
  if (!field.is_string() || rows::IsBlank(field.get_ref<const std::string&>())) {
    Invalid("the source, {}, is blank or no text", rows::Quoted(names[*found]));
  }
  return field.get<std::string>();
}

std::vector<Term> OwnTerms(const rows::Row& row, const Names& names,
                           const TranslationOptions& options) {
  const std::optional<size_t> found = rows::FindName(names, "terms");
  if (!found) return {};
  const OrderedJson& field = row.fields[names[*found]];
  std::string json;
  if (field.is_string()) {  // A table's cell.
    json = field.get<std::string>();
  } else if (!field.is_null()) {
    json += ToJsonLine(field);
  }
  if (rows::IsBlank(json)) return {};
  try {
    // A row's terms are often marked one occurrence at a time, each as its reference words it.
    return translation::TermsFromJson(ParseJson(json, "it", ErrorCode::kInvalidArgument),
                                      options.source, options.target,
                                      translation::Rivals::kKeepFirst);
  } catch (const Error& error) {
    Fail(error.code(), "the row's list of terms cannot be used: {}", error.what());
  }
}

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

Names ReferenceColumns(std::string_view target) {
  const Language language = translation::FindLanguage(target).value();
  return {"reference",
          language.code,
          std::string(target),
          language.english_name,
          language.chinese_name,
          "ref",
          "target",
          "translation",
          "译文"};
}

ParallelRow ReadParallel(const rows::Row& row, const TranslationOptions& options,
                         std::string_view source_column, std::optional<Markup> written_in) {
  if (!row.error.empty()) throw Error(ErrorCode::kInvalidArgument, row.error);
  if (rows::IsBlank(row.text)) Invalid("the reference is blank");
  Names names;
  for (const auto& field : row.fields.items()) names.push_back(field.key());
  ParallelRow parallel{row.line, SourceOf(row, names, options, source_column), row.text, options};
  const std::string& source = parallel.source;

  if (std::vector<Term> terms = OwnTerms(row, names, options); !terms.empty()) {
    const Glossary own(terms);
    for (const Term& term : options.glossary.TermsIn(source)) {
      const std::vector<Term> within = own.TermsIn(term.source);
      if (std::ranges::find(within, term.source, &Term::source) == within.end()) {
        terms.push_back(term);
      }
    }
    parallel.options.glossary = Glossary(std::move(terms));
  }
  parallel.terms = parallel.options.glossary.TermsIn(source);

  const bool has_tag =
      source.find("</") != std::string::npos || source.find("/>") != std::string::npos;
  parallel.options.markup = written_in.value_or(has_tag ? Markup::kXml : Markup::kText);
  try {
    const markup::Document document(source, parallel.options.markup,
                                    [](std::string_view /*text*/) { return true; });
    parallel.tagged = std::ranges::any_of(document.passages(), &markup::Passage::tagged);
  } catch (const Error& error) {
    Fail(error.code(), "{}; --markup says what the sources are written in", error.what());
  }
  return parallel;
}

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
  return {{"expected", expected},
          {"kept", kept},
          {"rate", Rounded(ratio.value())},
          {"rate_interval", Bounds(ratio)}};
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
