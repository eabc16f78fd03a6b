#include "service/quality/parallel.h"

#include <algorithm>

#include "base/error.h"
#include "files/rows/exact_json.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "translation/glossary_file.h"
#include "translation/languages.h"
#include "translation/markup/document.h"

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
    rows::AppendExactJson(field, json);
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

void CheckXml(std::string_view text) {
  const markup::Document parsed(text, Markup::kXml, [](std::string_view /*text*/) { return true; });
}

}  // namespace xiyi::quality
