#include "translation/glossary_columns.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/error.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "translation/languages.h"

namespace xiyi::translation {
namespace {

constexpr std::string_view kSource = "source";
constexpr std::string_view kTarget = "target";

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](auto other) { return rows::IsSameName(name, other); });
}

std::string MeaningOf(std::string_view name) {
  if (IsOneOf(name, {"source", "src", "from", "term", "source term", "source_term", "original",
                     "原文", "源文", "术语", "源术语", "源语言", "原词"})) {
    return std::string(kSource);
  }
  if (IsOneOf(name, {"target", "tgt", "dst", "to", "translation", "target term", "target_term",
                     "译文", "译名", "译法", "翻译", "目标术语", "目标语言"})) {
    return std::string(kTarget);
  }
  if (const std::optional<Language> language = FindLanguage(name)) return language->code;
  // As in "English (US)", "Chinese term" and "英文名称".
  for (const std::string_view rest :
       {"(", "（", " term", " Term", "_term", " name", " Name", "术语", "名称", "名", "词汇",
        "词条", "原文", "译文", "翻译"}) {
    const size_t at = name.find(rest);
    if (at == 0 || at == name.npos) continue;
    const std::optional<Language> language = FindLanguage(name.substr(0, at));
    if (!language) continue;
    const auto says = [&](const char* word) { return name.find(word, at) != name.npos; };
    const bool traditional = says("raditional") || says("繁") || says("TW") || says("HK");
    return language->code == "zh" && traditional ? "zh-Hant" : language->code;
  }
  return "";
}

bool IsLanguage(std::string_view meaning) {
  return !meaning.empty() && meaning != kSource && meaning != kTarget;
}

}  // namespace

ColumnFinder::ColumnFinder(std::string_view source, std::string_view target) {
  if (const std::optional<Language> language = SourceLanguage(source)) source_ = language->code;
  if (!rows::IsBlank(target)) target_ = TargetLanguage(target, Generation::k3).code;
}

std::vector<std::string> ColumnFinder::MeaningsOf(std::span<const std::string> names) const {
  std::vector<std::string> meanings;
  for (const std::string& name : names) {
    std::string& meaning = meanings.emplace_back(MeaningOf(name));
    // Beside two other columns these are the rows' numbers, and not Indonesian and Norwegian.
    const bool asked_for = meaning == source_ || meaning == target_;
    if (IsOneOf(name, {"id", "no"}) && names.size() > 2 && !asked_for) meaning.clear();
  }
  return meanings;
}

bool ColumnFinder::IsHeader(std::span<const std::string> names) const {
  const std::vector<std::string> meanings = MeaningsOf(names);
  std::set<std::string> different(meanings.begin(), meanings.end());
  different.erase("");
  return different.size() >= 2;
}

std::vector<std::string> ColumnFinder::LanguagesIn(std::span<const std::string> names) const {
  std::vector<std::string> codes = MeaningsOf(names);
  std::erase_if(codes, std::not_fn(IsLanguage));
  return codes;
}

std::optional<GlossaryColumns> ColumnFinder::Find(std::span<const std::string> names,
                                                  bool ordered) const {
  const std::vector<std::string> meanings = MeaningsOf(names);
  std::vector<size_t> languages;
  for (size_t column = 0; column < meanings.size(); ++column) {
    if (IsLanguage(meanings[column])) languages.push_back(column);
  }
  const bool many_languages = languages.size() > 2;
  const auto take = [&](const std::string& code, std::string_view role) {
    std::optional<size_t> column;
    if (!code.empty()) column = rows::FindName(meanings, code);
    if (!column) column = rows::FindName(meanings, role);
    if (column) std::erase(languages, *column);
    return column;
  };
  std::optional<size_t> target = take(target_, kTarget);
  // Mixed text may be in its target language for the most part.
  const std::string source_code = source_ == target_ ? "" : source_;
  std::optional<size_t> source = take(source_code, kSource);

  // A language that is not given is the one that is left.
  if (!source && source_code.empty()) {
    if (target && languages.size() == 1) source = languages.front();
    if (!target && ordered && languages.size() == 2) source = languages.front();
    if (source) std::erase(languages, *source);
  }
  if (!target && target_.empty() && languages.size() == 1) target = languages.front();
  if (!source || !target) return std::nullopt;
  return GlossaryColumns{*source, *target, many_languages};
}

std::string ColumnFinder::Complaint(std::span<const std::string> names) const {
  return Formatted(
      "cannot tell which of {} hold the terms{} and their translations{}; name two of them source "
      "and target, or name them by language and give both languages (--from and --to)",
      rows::QuotedList(names), source_.empty() ? "" : " in " + source_,
      target_.empty() ? "" : " into " + target_);
}

}  // namespace xiyi::translation
