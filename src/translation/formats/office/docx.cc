#include <algorithm>
#include <utility>

#include "base/format.h"
#include "files/rows/docx.h"
#include "files/rows/messages.h"
#include "files/rows/xlsx/links.h"
#include "translation/formats/office/drawing.h"
#include "translation/formats/office/word_format.h"
#include "translation/formats/office/word_paragraph.h"
#include "translation/formats/readers.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace office {
namespace {

// The body, a header, the footnotes, or another part that holds Word's paragraphs.
class WordPart {
 public:
  // `title` is for notes, such as "the body".
  WordPart(Package& package, const Language& language, std::string title)
      : package_(package),
        segments_(package.segments()),
        target_{language},
        title_(std::move(title)) {}

  void Translate(const std::string& part) {
    const auto choose = [&](std::string_view name, const Attributes& attributes, Path path) {
      if (path.empty()) ReadRoot(name, attributes, part == package_.main_part());
      depth_ = path.size();
      if (depth_ >= kept_depth_) return false;
      kept_depth_ = SIZE_MAX;
      return markup::IsListed(name, " p sdtPr tblCaption tblDescription ");
    };
    const auto take = [&](Fragment& fragment) {
      const Element& root = fragment.root();
      if (root.name == "p") place_ = Formatted("paragraph {} of {}", ++paragraphs_, title_);
      if (root.name == "sdtPr" && KeepsItsWords(root, segments_)) kept_depth_ = depth_;
      Walk(fragment, root);
    };
    RewritePart(package_, part, {choose, take});
    CheckFieldsEnded();
  }

 private:
  void ReadRoot(std::string_view name, const Attributes& attributes, bool main) {
    if (main && name != "document") package_.archive().FailDamaged("it holds no Word document");
    preserves_space_ = attributes["space"] == "preserve";
    target_.space = attributes["xmlns"];
  }

  void CheckFieldsEnded() {
    if (fields_.hidden()) {
      segments_.Warn("a field in " + title_ +
                     " does not end, so what follows it is not translated");
    }
  }

  // What lies within comes first, so that a paragraph is written with its text boxes translated.
  void Walk(Fragment& fragment, const Element& element) {
    const Origin origin{.place = place_};
    if (rows::WordContentOf(element.name) == rows::WordContent::kNoText) return;
    if (element.name == "sdt") {
      const Element* properties = element.Child("sdtPr");
      if (properties != nullptr && KeepsItsWords(*properties, segments_)) return;
    }
    TranslateDescriptions(fragment, element, segments_, origin);

    // A text box has fields of its own.
    const bool box = element.name == "txbxContent";
    Fields outer = box ? std::exchange(fields_, {}) : Fields();
    for (const Element& child : element.children) {
      if (IsTextBody(element.name) && child.name == "p") {
        TranslateDrawingParagraph(fragment, child, target_.language, segments_, origin);
      } else {
        Walk(fragment, child);
      }
    }
    if (box) {
      CheckFieldsEnded();
      fields_ = std::move(outer);
    }

    if (element.name == "p") {
      TranslateRunsOf(fragment, element, fields_);
    } else if (markup::IsListed(element.name, " Choice Fallback ") &&
               element.Child("r") != nullptr) {
      Fields own;
      TranslateRunsOf(fragment, element, own);
    }
  }

  void TranslateRunsOf(Fragment& fragment, const Element& paragraph, Fields& fields) {
    const std::vector<Piece> pieces =
        ReadWordParagraph(fragment, paragraph, preserves_space_, fields, segments_);
    if (const auto made = TranslateRuns(pieces, segments_, {.place = place_})) {
      fragment.ReplaceContent(paragraph,
                              WriteWordParagraph(fragment, paragraph, pieces, *made, target_));
    }
  }

  Package& package_;
  Segments& segments_;
  WordTarget target_;
  std::string title_;
  std::string place_ = title_;
  size_t paragraphs_ = 0;
  bool preserves_space_ = false;
  Fields fields_;
  size_t depth_ = 0;
  size_t kept_depth_ = SIZE_MAX;  // Of the content of a control that keeps its words.
};

// Such as "Chapter %1", which is put together with the number only when it is shown.
void WarnOfListLabels(Package& package, const std::string& numbering) {
  rows::xlsx::VisitElements(package.archive(), numbering, [&](auto name, const auto& attributes) {
    if (name != "lvlText") return;
    std::string label(attributes["val"]);
    const auto erased =
        std::erase_if(label, [](char byte) { return byte == '%' || markup::IsAsciiDigit(byte); });
    if (erased == 0 || IsCode(label)) return;
    package.segments().Warn("words in the labels of numbered lists are not translated");
  });
}

}  // namespace
}  // namespace office

std::string TranslateDocx(std::string_view bytes, Segments& segments) {
  using namespace office;
  Package package(bytes, Archive::Kind::kDocument, segments);
  const Language language(segments.settings().target);
  WordPart(package, language, "the body").Translate(package.main_part());
  const auto translate_cell = [&](const std::string& text, const Origin& origin) {
    if (!IsCode(text)) {
      segments.Warn(
          "the data behind charts is not translated, so editing a chart's data brings back the "
          "names of its series and categories");
    }
    return TranslatePlain(text, segments, origin);
  };
  for (const Package::Related& related : package.related()) {
    const std::string& type = related.type;
    if (type == "header" || type == "footer") {
      WordPart(package, language, Formatted("the {} {}", type, rows::Quoted(related.part)))
          .Translate(related.part);
    } else if (markup::IsListed(type, " footnotes endnotes comments ")) {
      WordPart(package, language, "the " + type).Translate(related.part);
    } else if (IsDrawingPart(type)) {
      TranslateDrawingPart(package, related, language, translate_cell);
    } else if (type == "numbering") {
      WarnOfListLabels(package, related.part);
    } else if (type == "aFChunk" || type == "afChunk") {
      segments.Warn(
          "content that is imported from another file is not translated; open the document and "
          "save it first");
    }
  }
  return package.Finish();
}

}  // namespace xiyi::formats
