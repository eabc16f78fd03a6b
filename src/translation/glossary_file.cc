#include "translation/glossary_file.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text/unicode.h"
#include "files/rows/csv_grammar.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/records.h"
#include "translation/languages.h"
#include "translation/terms.h"

namespace xiyi::translation {
namespace {

// First a file's rows, before anything in them is known to be a term. Errors do not name the file.

using Cells = std::vector<std::string>;

struct Row {
  size_t place;  // Its line, or its number in an array.
  Cells cells;   // The last is not blank.
};

void CheckSize(size_t bytes) {
  constexpr size_t kMostMegabytes = 64;
  if (bytes <= kMostMegabytes << 20) return;
  Fail(ErrorCode::kLimitExceeded, "it is longer than {} MB", kMostMegabytes);
}

bool HasExtension(const std::string& path, std::string_view extension) {
  return rows::IsSameName(fs::path(path).extension().string(), extension);
}

// Appends the row, unless it is blank.
void AddRow(size_t place, Cells cells, std::vector<Row>& table) {
  while (!cells.empty() && rows::IsBlank(cells.back())) cells.pop_back();
  if (!cells.empty()) table.push_back({place, std::move(cells)});
}

bool IsJsonFile(const std::string& path) { return HasExtension(path, ".json"); }

// As UTF-8, without a byte-order mark.
std::string ReadText(const std::string& path) {
  rows::TextSource file({.path = path});
  std::string text;
  for (std::string_view more = file.Read(); !more.empty(); more = file.Read()) {
    CheckSize(text.append(more).size());
  }
  return text;
}

// Of CSV or TSV, whichever the separator.
std::vector<Row> ReadRows(const std::string& path, size_t most = SIZE_MAX) {
  if (HasExtension(path, ".xlsx") || HasExtension(path, ".xls")) {
    Invalid("it is a workbook; save it as CSV UTF-8");
  }
  // No cell has this name, so the separator is the one that splits most lines.
  const rows::InputOptions options{.path = path, .column = "\x01", .max_row_bytes = 1 << 20};
  const auto records = rows::ReadCsvRecords(std::make_unique<rows::LineSource>(options),
                                            HasExtension(path, ".csv") ? ',' : '\t', options);
  std::vector<Row> table;
  size_t bytes = 0;
  for (rows::Record record; table.size() < most && records->Next(record);) {
    const auto require = [&](bool holds, std::string_view fault) {
      if (!holds) Invalid("line {}: {}", record.line, fault);
    };
    require(record.error.empty(), "the row is too long");
    require(record.warning.empty(), "a quote is not closed on its line");
    for (const std::string& cell : record.cells) {
      require(text::IsValidUtf8(cell), "it is not valid UTF-8; in Excel, save it as CSV UTF-8");
      CheckSize(bytes += cell.size() + 1);
    }
    AddRow(record.line, std::move(record.cells), table);
  }
  return table;
}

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

struct GlossaryColumns {
  size_t source;
  size_t target;
  // With other languages beside them, a term need not be given in each.
  bool may_be_blank;
};

// Finds a glossary's two columns by their names: languages, or such as "source" and "译文".
class ColumnFinder {
 public:
  // Either language may be empty. Throws Error(kInvalidArgument) for an unknown one.
  ColumnFinder(std::string_view source, std::string_view target) {
    if (const std::optional<Language> language = SourceLanguage(source)) source_ = language->code;
    if (!rows::IsBlank(target)) target_ = TargetLanguage(target, Generation::k3).code;
  }

  // Whether `names` name two different columns, and so are no term and its translation.
  bool IsHeader(std::span<const std::string> names) const {
    const std::vector<std::string> meanings = MeaningsOf(names);
    std::set<std::string> different(meanings.begin(), meanings.end());
    different.erase("");
    return different.size() >= 2;
  }

  // The codes of those that are languages.
  std::vector<std::string> LanguagesIn(std::span<const std::string> names) const {
    std::vector<std::string> codes = MeaningsOf(names);
    std::erase_if(codes, std::not_fn(IsLanguage));
    return codes;
  }

  // Nothing if `names` do not settle it. If they are `ordered` and no language is given, the
  // first of two languages is the source.
  std::optional<GlossaryColumns> Find(std::span<const std::string> names, bool ordered) const {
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

  // Why Find gave nothing.
  std::string Complaint(std::span<const std::string> names) const {
    return Formatted(
        "cannot tell which of {} hold the terms{} and their translations{}; name two of them "
        "source and target, or name them by language and give both languages (--from and --to)",
        rows::QuotedList(names), source_.empty() ? "" : " in " + source_,
        target_.empty() ? "" : " into " + target_);
  }

 private:
  // Each is "source", "target", a language's code, or empty.
  std::vector<std::string> MeaningsOf(std::span<const std::string> names) const {
    std::vector<std::string> meanings;
    for (const std::string& name : names) {
      std::string& meaning = meanings.emplace_back(MeaningOf(name));
      // Beside two other columns these are the rows' numbers, and not Indonesian and Norwegian.
      const bool asked_for = meaning == source_ || meaning == target_;
      if (IsOneOf(name, {"id", "no"}) && names.size() > 2 && !asked_for) meaning.clear();
    }
    return meanings;
  }

  std::string source_;
  std::string target_;
};

// Gathers terms, so that a fault is told with its place: a line, or an array's item.
class TermList {
 public:
  explicit TermList(std::string_view unit, Rivals rivals = Rivals::kRefuse)
      : unit_(unit), rivals_(rivals) {}

  [[noreturn]] void Refuse(size_t place, std::string_view cause) const {
    Invalid("{} {}: {}", unit_, place, cause);
  }

  void Add(size_t place, const Term& given) {
    Term term;
    try {
      term = Checked(given);
    } catch (const Error& error) {
      Refuse(place, error.what());
    }
    const auto [known, is_new] = firsts_.try_emplace(term.source, place, terms_.size());
    const auto [first_place, index] = known->second;
    if (is_new) {
      terms_.push_back(std::move(term));
    } else if (terms_[index].target != term.target && rivals_ == Rivals::kRefuse) {
      Refuse(place, Formatted("the term {} has two translations: {}, and {} in {} {}",
                              rows::Quoted(term.source), rows::Quoted(term.target),
                              rows::Quoted(terms_[index].target), unit_, first_place));
    }
  }

  void Add(size_t place, const Cells& cells, const GlossaryColumns& columns) {
    const auto cell = [&](size_t column) { return column < cells.size() ? cells[column] : ""; };
    const Term term{cell(columns.source), cell(columns.target)};
    const int blanks = int{rows::IsBlank(term.source)} + int{rows::IsBlank(term.target)};
    if (blanks < (columns.may_be_blank ? 1 : 2)) Add(place, term);
  }

  std::vector<Term> Take() { return std::move(terms_); }

 private:
  std::string_view unit_;
  Rivals rivals_;
  std::vector<Term> terms_;
  std::unordered_map<std::string, std::pair<size_t, size_t>> firsts_;  // Place, and index.
};

Cells Filled(Cells cells) {
  std::erase_if(cells, rows::IsBlank);
  return cells;
}

void ReadUnderHeader(std::span<const Row> table, const ColumnFinder& finder, TermList& terms) {
  const Row& header = table.front();
  const std::optional<GlossaryColumns> columns = finder.Find(header.cells, true);
  if (!columns) terms.Refuse(header.place, finder.Complaint(header.cells));
  for (const auto& [place, cells] : table.subspan(1)) {
    if (cells.size() > header.cells.size()) {
      terms.Refuse(place, "there are more cells than in the header; quote one that holds a comma");
    }
    terms.Add(place, cells, *columns);
  }
}

void ReadTable(std::span<const Row> table, const ColumnFinder& finder, TermList& terms) {
  size_t titles = 0;
  while (titles < table.size() && Filled(table[titles].cells).size() < 2) ++titles;
  if (titles > 0 && titles == table.size()) {
    terms.Refuse(table.front().place,
                 "a term and its translation must be two cells, with a comma, a semicolon or a tab "
                 "between them");
  }
  table = table.subspan(titles);
  // Further down, a row such as "it,es" is a header only if it names the columns that are wanted.
  for (size_t index = 0; index < std::min(table.size(), rows::kHeaderSearchRows); ++index) {
    const Cells& cells = table[index].cells;
    if (finder.IsHeader(cells) && (index == 0 || finder.Find(cells, false))) {
      return ReadUnderHeader(table.subspan(index), finder, terms);
    }
  }
  for (const auto& [place, cells] : table) {
    const Cells filled = Filled(cells);
    if (filled.size() != 2) {
      terms.Refuse(place, Formatted("{} is not a term and its translation; other columns need a "
                                    "header that names two of them source and target",
                                    rows::QuotedList(filled)));
    }
    terms.Add(place, {filled[0], filled[1]});
  }
}

// A cell's text. Other values than strings matter only if they are in the two columns.
std::string CellOf(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::vector<Term> TermsFromArray(const Json& items, const ColumnFinder& finder, Rivals rivals) {
  TermList terms("item", rivals);
  std::vector<Row> pairs;
  for (size_t place = 0; const Json& item : items) {
    ++place;
    if (!item.is_structured()) terms.Refuse(place, "it must be a pair or an object");
    Cells names;
    Cells cells;
    for (const auto& member : item.items()) {
      if (item.is_object()) names.push_back(member.key());
      cells.push_back(CellOf(member.value()));
    }
    if (item.is_array()) {
      if (Filled(cells).size() < 2) terms.Refuse(place, "a pair must be two strings, not blank");
      AddRow(place, std::move(cells), pairs);
    } else if (const std::optional<GlossaryColumns> columns = finder.Find(names, false)) {
      terms.Add(place, cells, *columns);
    } else {
      terms.Refuse(place, finder.Complaint(names));
    }
  }
  ReadTable(pairs, finder, terms);
  return terms.Take();
}

std::vector<Term> TermsFromJsonText(const std::string& text, std::string_view source,
                                    std::string_view target) {
  const Json json = ParseJson(text, "it", ErrorCode::kInvalidArgument);
  if (!json.is_object() || !std::ranges::all_of(json, &Json::is_string)) {
    return TermsFromJson(json, source, target);
  }
  // Read again as it is written, since of a term that is given twice an object keeps only the last.
  TermList terms("item");
  std::string key;
  size_t place = 0;
  std::ignore = Json::parse(text, [&](int /*depth*/, Json::parse_event_t event, Json& value) {
    if (event == Json::parse_event_t::key) key = CellOf(value);
    if (event == Json::parse_event_t::value) terms.Add(++place, {key, CellOf(value)});
    return event == Json::parse_event_t::key || event == Json::parse_event_t::object_start;
  });
  return terms.Take();
}

// As in {"terms": […]}.
const Json* WithoutWrapper(const Json& json) {
  const bool wraps = json.is_object() && json.size() == 1 && json.front().is_structured() &&
                     rows::FindName(Cells{"terms", "glossary", "entries"}, json.begin().key());
  return wraps ? &json.front() : &json;
}

// The first rows of a table, or what stands for them in JSON.
std::vector<Row> LikelyHeaders(const std::string& path) {
  if (!IsJsonFile(path)) return ReadRows(path, rows::kHeaderSearchRows);
  const Json json = ParseJson(ReadText(path), "it", ErrorCode::kInvalidArgument);
  const Json& items = *WithoutWrapper(json);
  if (!items.is_array() || items.empty()) return {};
  Cells names;
  for (const auto& member : items.front().items()) {
    names.push_back(items.front().is_object() ? member.key() : CellOf(member.value()));
  }
  return {{1, names}};
}

// Call it in a catch block.
[[noreturn]] void FailNaming(const std::string& path) {
  const Error error = CurrentError();
  if (error.code() == ErrorCode::kIo) throw Error(error);
  Fail(error.code(), "cannot use the glossary {}: {}", path, error.what());
}

}  // namespace

std::vector<Term> TermsFromJson(const Json& given, std::string_view source, std::string_view target,
                                Rivals rivals) {
  const Json& json = *WithoutWrapper(given);
  if (json.is_array()) return TermsFromArray(json, ColumnFinder(source, target), rivals);
  if (!json.is_object()) {
    Invalid("a glossary must be an object of terms, or an array of pairs or objects");
  }
  std::vector<Term> terms;
  for (const auto& member : json.items()) {
    if (!member.value().is_string()) {
      Invalid("the translation of {} must be a string", rows::Quoted(member.key()));
    }
    terms.push_back({member.key(), CellOf(member.value())});
  }
  return terms;
}

std::vector<std::string> GlossaryLanguages(const std::string& path) try {
  const ColumnFinder finder({}, {});
  for (const Row& row : LikelyHeaders(path)) {
    if (finder.IsHeader(row.cells)) return finder.LanguagesIn(row.cells);
  }
  return {};
} catch (...) {
  FailNaming(path);
}

GlossaryFile::GlossaryFile(const std::string& path, const Warn& warn) {
  if (path.empty()) return;
  const std::vector<std::string> languages = GlossaryLanguages(path);
  std::vector<std::string> sources = languages;
  sources.emplace_back();  // A column that is named just "source".
  for (const std::string& target : languages) {
    for (const std::string& source : sources) {
      if (source == target) continue;
      try {
        const Glossary terms = Glossary::FromFile(path, source, target);
        // Only terms that occur are used, so a text in an unknown language gets those of all.
        Glossary& from_any = directions_[{"", target}];
        from_any = source.empty() ? terms : from_any.Over(terms);
        if (!source.empty()) directions_[{source, target}] = terms;
      } catch (const Error&) {
        if (source.empty() || !warn) continue;
        // The cause quotes terms, which are not for a log.
        warn(
            Formatted("no terms from {0} into {1}; `xiyi translate --from {0} --to {1}` with this "
                      "--glossary says why",
                      source, target));
      }
    }
  }
  if (directions_.empty()) for_all_ = Glossary::FromFile(path, sources.front());
}

Glossary GlossaryFile::For(std::string_view source, std::string_view target) const {
  if (directions_.empty()) return for_all_;
  const auto code_of = [](std::string_view name) {
    return FindLanguage(name).value_or(Language()).code;
  };
  auto found = directions_.find({code_of(source), code_of(target)});
  if (found == directions_.end()) found = directions_.find({"", code_of(target)});
  return found != directions_.end() ? found->second : Glossary();
}

}  // namespace xiyi::translation

namespace xiyi {

Glossary Glossary::FromFile(const std::string& path, std::string_view source,
                            std::string_view target) {
  const translation::ColumnFinder finder(source, target);
  try {
    if (translation::IsJsonFile(path)) {
      return Glossary(translation::TermsFromJsonText(translation::ReadText(path), source, target));
    }
    translation::TermList terms("line");
    translation::ReadTable(translation::ReadRows(path), finder, terms);
    return Glossary(terms.Take());
  } catch (...) {
    translation::FailNaming(path);
  }
}

}  // namespace xiyi
