#include "files/rows/docx.h"

#include <utility>

#include "files/rows/messages.h"
#include "files/rows/xlsx/archive.h"
#include "files/rows/xlsx/links.h"

namespace xiyi::rows {
namespace {

class DocumentBody final : public xlsx::XmlPart {
 public:
  DocumentBody(xlsx::Archive& archive, const std::string& part, size_t max_bytes, Row& row)
      : XmlPart(archive, part), max_bytes_(max_bytes), row_(row) {}

 private:
  void Start(std::string_view name, const xlsx::Attributes& /*attributes*/) override {
    if (!std::exchange(has_root_, true) && name != "document") {
      FailDamaged("it holds no Word document");
    }
    using enum WordContent;
    const WordContent content = WordContentOf(name);
    if (skipped_depth_ > 0 || content == kNoText || content == kSecondRendering) {
      ++skipped_depth_;
      return;
    }
    in_text_ = content == kText;
    if (content == kBreak) Add("\n");
    if (content == kTab) Add("\t");
    if (content == kHyphen) Add("-");
    // A text box has paragraphs within a paragraph.
    if (name == "txbxContent") Add("\n");
  }

  void End(std::string_view name) override {
    in_text_ = false;
    if (skipped_depth_ > 0) {
      --skipped_depth_;
      return;
    }
    if (name == "p") Add("\n");
    if (!row_.error.empty()) return;
    if (name == "tc" && row_.text.ends_with('\n')) row_.text.back() = '\t';
    if (name == "tr" && row_.text.ends_with('\t')) row_.text.back() = '\n';
  }

  void Text(std::string_view piece) override {
    if (in_text_) Add(piece);
  }

  void Add(std::string_view piece) {
    if (!row_.error.empty()) return;
    if (row_.text.size() + piece.size() <= max_bytes_) {
      row_.text += piece;
      return;
    }
    CutToExcerpt(row_.text, piece);
    row_.error = TooLongMessage(max_bytes_);
    Pause();
  }

  size_t max_bytes_;
  Row& row_;
  size_t skipped_depth_ = 0;
  bool has_root_ = false;
  bool in_text_ = false;
};

}  // namespace

WordContent WordContentOf(std::string_view name) {
  using enum WordContent;
  if (name == "t") return kText;
  if (name == "br" || name == "cr") return kBreak;
  if (name == "tab" || name == "ptab") return kTab;
  if (name == "noBreakHyphen") return kHyphen;
  if (name == "pPr" || name == "del" || name == "moveFrom" || name == "rt") return kNoText;
  return name == "Fallback" ? kSecondRendering : kOther;
}

std::unique_ptr<Reader> ReadDocx(const InputOptions& options) {
  xlsx::Archive archive(options, xlsx::Archive::Kind::kDocument);
  const std::string part = xlsx::FindMainPart(archive);
  if (part.empty()) archive.FailDamaged("it holds no Word document");
  Row row;
  row.line = 1;
  DocumentBody(archive, part, options.max_row_bytes, row).Parse();
  row.fields["text"] = row.text;
  return ReadGivenRows({std::move(row)});
}

}  // namespace xiyi::rows
