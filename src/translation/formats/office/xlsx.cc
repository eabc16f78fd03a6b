#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "files/rows/messages.h"
#include "files/rows/xlsx/escapes.h"
#include "translation/formats/office/cell_text.h"
#include "translation/formats/office/drawing.h"
#include "translation/formats/office/kept_text.h"
#include "translation/formats/readers.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace office {
namespace {

using Pieces = std::vector<Piece>;

// Excel's own limits, in UTF-16 code units. It repairs a file that passes them.
constexpr size_t kMaxCellUnits = 32'767;
constexpr size_t kMaxLabelUnits = 255;  // A header, a prompt, a tooltip or a column's name.
constexpr size_t kMaxTitleUnits = 32;

constexpr size_t kMaxSharedStrings = size_t{16} << 20;

size_t CountUtf16Units(std::string_view text) {
  const auto starts_four = [](char byte) { return static_cast<unsigned char>(byte) >= 0xF0; };
  return text::CountCodePoints(text) + std::ranges::count_if(text, starts_four);
}

bool LooksLikeFormula(std::string_view text) {
  text = text::Trim(text);
  return !text.empty() && markup::IsAmong(text[0], U"=+-@");
}

class WorkbookTranslator {
 public:
  explicit WorkbookTranslator(Package& package)
      : package_(package),
        segments_(package.segments()),
        language_(segments_.settings().target),
        workbook_(rows::xlsx::ReadWorkbook(package.archive())),
        kept_(FindKeptText(package, workbook_)),
        taken_names_(kept_.tables.size()) {
    for (size_t table = 0; table < kept_.tables.size(); ++table) {
      const Table& own = kept_.tables[table];
      for (size_t column = 0; column < own.columns.size(); ++column) {
        taken_names_[table].insert(KeyOfText(own.columns[column]));
        const int32_t at = own.area.left + static_cast<int32_t>(column);
        if (own.has_header) headings_[{own.sheet, own.area.top, at}] = {table, column, true};
        if (own.has_totals) headings_[{own.sheet, own.area.bottom, at}] = {table, column, false};
      }
    }
  }

  // Each step needs what those before it found.
  void Translate() {
    for (size_t sheet = 0; sheet < workbook_.sheets.size(); ++sheet) TranslateSheet(sheet);
    TranslateSharedStrings();
    for (const Table& table : kept_.tables) RenameColumns(table);
    for (const Package::Related& related : package_.related()) TranslateRelated(related);
    if (kept_count_ == 0) return;
    segments_.Warn(Formatted(
        "{} not translated, since formulas, validations, conditional formats, filters or pivot "
        "tables depend on {}: {}{}",
        kept_count_ == 1 ? "1 text is" : Formatted("{} texts are", kept_count_),
        kept_count_ == 1 ? "it" : "them", kept_examples_, kept_count_ > kExamples ? ", …" : ""));
  }

 private:
  static constexpr size_t kExamples = 5;

  // The first cell that shows a shared string, or the first in which it must stay.
  struct SharedUse {
    uint64_t row : 20 = 0;
    uint64_t column : 14 = 0;
    uint64_t sheet : 14 = 0;
    uint64_t used : 1 = 0;
    uint64_t kept : 1 = 0;
  };

  // A cell whose text a table repeats, as a column's name or as a label of its totals.
  struct Heading {
    size_t table = 0;
    size_t column = 0;
    bool is_name = false;
    std::string translation{};
  };
  using Headings = std::vector<Heading*>;

  std::string PlaceOf(size_t sheet, int32_t row, int32_t column) const {
    return Formatted("cell {} of {}", CellName(row, column),
                     rows::Quoted(workbook_.sheets[sheet].name));
  }

  bool Fits(std::string_view translation, size_t most, const Origin& origin) {
    if (CountUtf16Units(translation) <= most) return true;
    segments_.Warn(
        Formatted("{} keeps its text, since the translation passes Excel's {} characters",
                  origin.place, most));
    return false;
  }

  bool FitsInCell(std::string_view source, std::string_view translation, const Origin& origin) {
    const bool formula = LooksLikeFormula(translation) && !LooksLikeFormula(source);
    if (!formula && !kept_.HasLiteral(translation)) return Fits(translation, kMaxCellUnits, origin);
    segments_.Warn(
        Formatted("{} keeps its text, since the translation {}", origin.place,
                  formula ? "starts like a formula" : "is a text that the workbook tests for"));
    return false;
  }

  // Whether a cell's text is not to be translated. `read` is set if something reads the cell.
  bool Stays(const std::string& text, bool read, const Origin& origin) {
    if (IsCode(text)) return true;
    if (!read && !kept_.HasLiteral(text)) return false;
    if (kept_keys_.insert(KeyOfText(text)).second && ++kept_count_ <= kExamples) {
      kept_examples_ +=
          Formatted("{}{} in {}", kept_count_ > 1 ? ", " : "", rows::Quoted(text), origin.place);
    }
    return true;
  }

  // No table may get two columns of one name.
  bool FitsInTables(const std::string& translation, const Headings& headings,
                    const Origin& origin) {
    const size_t key = KeyOfText(translation);
    const auto clashes = [&](const Heading* one) {
      return one->is_name && taken_names_[one->table].contains(key) &&
             key != KeyOfText(NameOf(*one));
    };
    if (!headings.empty() && !Fits(translation, kMaxLabelUnits, origin)) return false;
    if (std::ranges::none_of(headings, clashes)) return true;
    segments_.Warn(Formatted(
        "{} keeps its text, since another column of its table has the translation for a name",
        origin.place));
    return false;
  }

  const std::string& NameOf(const Heading& heading) const {
    return kept_.tables[heading.table].columns[heading.column];
  }

  // `headings` are those among the cells that show the text.
  std::optional<Pieces> TranslateCell(const Pieces& pieces, bool read, const Headings& headings,
                                      const Origin& origin) {
    const std::string text = WordsOf(pieces);
    read |= std::ranges::any_of(headings, [&](const Heading* one) {
      return one->is_name && kept_.HasLiteral(NameOf(*one));
    });
    if (Stays(text, read, origin)) return {};
    std::optional<Pieces> made = TranslateRuns(pieces, segments_, origin);
    if (!made) return {};
    const std::string translation = WordsOf(*made);
    if (!FitsInCell(text, translation, origin) || !FitsInTables(translation, headings, origin))
      return {};
    for (Heading* heading : headings) {
      heading->translation = translation;
      if (heading->is_name) taken_names_[heading->table].insert(KeyOfText(translation));
    }
    return made;
  }

  // The fragment is a string, or a value that is plain text.
  void TranslateString(Fragment& fragment, bool read, const Headings& headings,
                       const Origin& origin) {
    const Element& root = fragment.root();
    if (root.name != "v") {
      const auto made = TranslateCell(ReadCellText(fragment, root), read, headings, origin);
      if (made) fragment.ReplaceContent(root, WriteCellText(fragment, root, *made));
      return;
    }
    Pieces words = {{Kind::kCharacter, root.text}};
    rows::xlsx::Unescape(words[0].text);
    if (const auto made = TranslateCell(words, read, headings, origin)) {
      fragment.ReplaceContent(root, XmlText(rows::xlsx::Escape(WordsOf(*made))));
    }
  }

  void TranslateLabel(Fragment& fragment, std::string_view attribute, size_t most,
                      const Origin& origin) {
    std::string text(fragment.root()[attribute]);
    rows::xlsx::Unescape(text);
    const auto made = TranslatePlain(text, segments_, origin);
    if (made && Fits(*made, most, origin)) {
      fragment.SetAttribute(fragment.root(), attribute, rows::xlsx::Escape(*made));
    }
  }

  static bool IsSheetLabel(std::string_view name, Path path) {
    return name == "dataValidation" || name == "hyperlink" ||
           (!path.empty() && path.back() == "headerFooter");
  }

  void TranslateSheetLabel(Fragment& fragment, std::string_view sheet) {
    const Element& root = fragment.root();
    const bool header = root.name != "dataValidation" && root.name != "hyperlink";
    const std::string place =
        Formatted("a {} of {}", header ? "header or footer" : "prompt", rows::Quoted(sheet));
    const Origin origin{.place = place};
    if (!header) {
      for (const char* title : {"promptTitle", "errorTitle"})
        TranslateLabel(fragment, title, kMaxTitleUnits, origin);
      for (const char* label : {"prompt", "error", "tooltip"})
        TranslateLabel(fragment, label, kMaxLabelUnits, origin);
      return;
    }
    std::string text = root.text;
    rows::xlsx::Unescape(text);
    const auto made = TranslateRuns(ReadHeaderText(text), segments_, origin);
    if (!made) return;
    text = WriteHeaderText(*made);
    if (Fits(text, kMaxLabelUnits, origin))
      fragment.ReplaceContent(root, XmlText(rows::xlsx::Escape(text)));
  }

  void NoteSharedUse(std::string_view stored, size_t sheet, const CellCursor& cell, bool read,
                     const Headings& headings) {
    const auto index = rows::xlsx::ParseNumber<uint32_t>(text::Trim(stored));
    if (!index || *index >= most_shared_) return;
    if (*index >= kMaxSharedStrings) {
      Fail(ErrorCode::kLimitExceeded, "it has more than {} different texts", kMaxSharedStrings);
    }
    if (*index >= shared_.size()) shared_.resize(*index + 1);
    for (Heading* heading : headings) shared_headings_[*index].push_back(heading);
    SharedUse& use = shared_[*index];
    if (use.used == 0 || (read && use.kept == 0)) {
      use = {static_cast<uint64_t>(cell.row), static_cast<uint64_t>(cell.column), sheet, 1, read};
    }
  }

  void TranslateSheet(size_t sheet) {
    CellCursor cell;
    AreaSweep read_cells(kept_.sheets[sheet].areas);
    const auto choose = [&](std::string_view name, const Attributes& attributes, Path path) {
      cell.Start(name, attributes);
      if (path.empty() || path.back() != "c") return IsSheetLabel(name, path);
      if (name == "v" && cell.type == "s") return true;
      return !cell.has_formula && (name == "is" || (name == "v" && cell.type == "str"));
    };
    const auto take = [&](Fragment& fragment) {
      const Element& root = fragment.root();
      if (root.name != "v" && root.name != "is")
        return TranslateSheetLabel(fragment, workbook_.sheets[sheet].name);
      const bool read = cell.has_formula || read_cells.Holds(cell.row, cell.column);
      const auto found = headings_.find({sheet, cell.row, cell.column});
      const Headings headings = found == headings_.end() ? Headings() : Headings{&found->second};
      if (root.name == "v" && cell.type == "s")
        return NoteSharedUse(root.text, sheet, cell, read, headings);
      const std::string place = PlaceOf(sheet, cell.row, cell.column);
      TranslateString(fragment, read, headings, {.place = place});
    };
    RewritePart(package_, workbook_.sheets[sheet].part, {choose, take},
                kept_.sheets[sheet].has_own_text);
  }

  void TranslateSharedStrings() {
    if (workbook_.shared_strings_part.empty()) return;
    size_t count = 0;
    const auto choose = [&](std::string_view name, const Attributes& /*attributes*/,
                            Path /*path*/) {
      if (name != "si") return false;
      ++count;
      return count <= shared_.size() && shared_[count - 1].used != 0;
    };
    const auto take = [&](Fragment& fragment) {
      const SharedUse& use = shared_[count - 1];
      const std::string place =
          PlaceOf(use.sheet, static_cast<int32_t>(use.row), static_cast<int32_t>(use.column));
      const auto found = shared_headings_.find(count - 1);
      TranslateString(fragment, use.kept != 0,
                      found == shared_headings_.end() ? Headings() : found->second,
                      {.place = place});
    };
    RewritePart(package_, workbook_.shared_strings_part, {choose, take});
  }

  void RenameColumns(const Table& table) {
    const auto choose = [](std::string_view name, const Attributes& /*attributes*/, Path /*path*/) {
      return name == "tableColumn";
    };
    int32_t column = table.area.left;
    const auto take = [&](Fragment& fragment) {
      for (const int32_t row : {table.area.top, table.area.bottom}) {
        const auto found = headings_.find({table.sheet, row, column});
        if (found == headings_.end() || found->second.translation.empty()) continue;
        fragment.SetAttribute(fragment.root(), found->second.is_name ? "name" : "totalsRowLabel",
                              rows::xlsx::Escape(found->second.translation, ""));
      }
      ++column;
    };
    RewritePart(package_, table.part, {choose, take});
  }

  void TranslateComments(const std::string& part) {
    std::set<std::string, std::less<>> signatures;
    const auto choose = [](std::string_view name, const Attributes& /*attributes*/, Path /*path*/) {
      return markup::IsListed(name, " author comment threadedComment ");
    };
    const auto take = [&](Fragment& fragment) {
      const Element& root = fragment.root();
      if (root.name == "author") signatures.insert(root.text + ':');
      const Element* string = root.Child("text");
      if (string == nullptr) return;
      const std::string place = Formatted("the comment on cell {}", rows::Quoted(root["ref"]));
      const Origin origin{.place = place};
      if (root.name == "threadedComment") {
        // Mentions are stored as offsets in the text.
        if (root.Child("mentions") != nullptr)
          return segments_.Warn("comments that mention people are not translated");
        const auto made = TranslatePlain(string->text, segments_, origin);
        if (made && Fits(*made, kMaxCellUnits, origin))
          fragment.ReplaceContent(*string, XmlText(*made));
        return;
      }
      Pieces pieces = ReadCellText(fragment, *string);
      // Excel starts a note with its author's name.
      const bool signs = !pieces.empty() && signatures.contains(text::Trim(pieces[0].text));
      const Pieces signature(pieces.begin(), pieces.begin() + (signs ? 1 : 0));
      if (signs) pieces.erase(pieces.begin());
      std::optional<Pieces> made = TranslateRuns(pieces, segments_, origin);
      if (!made) return;
      made->insert(made->begin(), signature.begin(), signature.end());
      if (Fits(WordsOf(*made), kMaxCellUnits, origin)) {
        fragment.ReplaceContent(*string, WriteCellText(fragment, *string, *made));
      }
    };
    RewritePart(package_, part, {choose, take});
  }

  void TranslateRelated(const Package::Related& related) {
    const std::string& type = related.type;
    if (type == "comments" || type == "threadedComment") {
      TranslateComments(related.part);
    } else if (IsDrawingPart(type)) {
      TranslateDrawingPart(
          package_, related, language_, [&](const std::string& text, const Origin& origin) {
            return kept_keys_.contains(KeyOfText(text)) ? std::nullopt
                                                        : TranslatePlain(text, segments_, origin);
          });
    } else if (type == "chartsheet") {
      const auto choose = [](std::string_view name, const Attributes& /*attributes*/, Path path) {
        return IsSheetLabel(name, path);
      };
      RewritePart(package_, related.part, {choose, [&](Fragment& fragment) {
                                             TranslateSheetLabel(fragment, related.part);
                                           }});
    } else if (type == "ctrlProp" || type == "control") {
      segments_.Warn("the captions of buttons and other controls are not translated");
    } else if (type == "vbaProject") {
      segments_.Warn("its macros are unchanged, and may look for text that has been translated");
    }
  }

  Package& package_;
  Segments& segments_;
  const Language language_;
  const rows::xlsx::Workbook workbook_;
  KeptText kept_;

  std::vector<SharedUse> shared_;
  // The shortest string is <si/>.
  const size_t most_shared_ = package_.archive().SizeOf(workbook_.shared_strings_part) / 5;

  std::map<std::tuple<size_t, int32_t, int32_t>, Heading> headings_;  // By sheet, row and column.
  std::map<size_t, Headings> shared_headings_;
  std::vector<std::unordered_set<size_t>> taken_names_;  // For each table.

  std::unordered_set<size_t> kept_keys_;
  size_t kept_count_ = 0;
  std::string kept_examples_;
};

}  // namespace
}  // namespace office

std::string TranslateXlsx(std::string_view bytes, Segments& segments) {
  office::Package package(bytes, office::Archive::Kind::kWorkbook, segments);
  office::WorkbookTranslator(package).Translate();
  return package.Finish();
}

}  // namespace xiyi::formats
