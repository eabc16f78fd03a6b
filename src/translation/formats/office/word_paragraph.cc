#include "translation/formats/office/word_paragraph.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "files/rows/docx.h"
#include "files/rows/messages.h"
#include "translation/formats/office/word_format.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

using markup::IsListed;
using rows::WordContent;

// Pairs that lie deeper are treated as if their ends were in two paragraphs.
constexpr size_t kMaxOpenPairs = 64;
constexpr size_t kMaxOpenFields = 10'000;

std::string FieldKeyword(std::string_view code) {
  code = text::Trim(code);
  return markup::AsciiLowerCase(code.substr(0, code.find_first_of(" \\\"")));
}

// Whether the result is made of the document's own words, so that updating it gives the
// translation again. Switches make a REF give a paragraph's number.
bool HasProseResult(std::string_view code) {
  const std::string keyword = FieldKeyword(code);
  if (keyword == "ref" || keyword == "styleref") {
    return std::ranges::none_of(std::initializer_list<std::string_view>{"\\r", "\\n", "\\w"},
                                [&](std::string_view one) { return code.find(one) != code.npos; });
  }
  return IsListed(keyword, " hyperlink toc formtext ");
}

bool HasFieldCharacter(const Element& element) {
  return element.name == "fldChar" || std::ranges::any_of(element.children, HasFieldCharacter);
}

class ParagraphReader {
 public:
  ParagraphReader(const Fragment& fragment, bool preserves_space, Fields& fields,
                  Segments& segments)
      : fragment_(fragment),
        preserves_space_(preserves_space),
        fields_(fields),
        segments_(segments) {}

  std::vector<Piece> Read(const Element& paragraph) && {
    ReadContent(paragraph);
    PairMarks();
    std::vector<Piece> pieces;
    pieces.reserve(marks_.size() + 2);
    if (!head_.empty()) pieces.push_back({.text = std::move(head_), .boundary = true});
    for (Mark& mark : marks_) {
      Piece& piece = mark.piece;
      const auto joins = [](const Piece& one) {
        return one.kind == Kind::kAtom && !one.boundary && !one.traits.ordered;
      };
      if (!pieces.empty() && joins(pieces.back()) && joins(piece)) {
        pieces.back().text += piece.text;
        pieces.back().traits.silent &= piece.traits.silent;
      } else {
        pieces.push_back(std::move(piece));
      }
    }
    if (!tail_.empty()) pieces.push_back({.text = std::move(tail_), .boundary = true});
    return pieces;
  }

 private:
  // Fields and ranges are not elements, but marks at both ends that need not nest with anything.
  // Each is an atom unless PairMarks finds its other end.
  enum class Role { kOther, kFieldBegin, kHidden, kFieldEnd, kRangeStart, kRangeEnd };

  struct Mark {
    Piece piece;
    Role role = Role::kOther;
    size_t range = 0;  // The sum of the hashes of the ranges that start or end here.
  };

  bool LastIs(Role role) const { return !marks_.empty() && marks_.back().role == role; }

  void Add(Piece piece, Role role = Role::kOther) { marks_.push_back({std::move(piece), role}); }

  void AddHidden(std::string xml) {
    if (LastIs(Role::kFieldBegin) || LastIs(Role::kHidden)) {
      marks_.back().piece.text += xml;
    } else {
      Add({.text = std::move(xml), .boundary = true}, Role::kHidden);
    }
  }

  void AddAtom(std::string xml, bool silent, bool boundary = false) {
    if (fields_.hidden()) return AddHidden(std::move(xml));
    Add({.text = std::move(xml), .traits = {.silent = silent}, .boundary = boundary});
  }

  void ReadContent(const Element& parent) {
    for (const Element& child : parent.children) {
      const std::string& name = child.name;
      if (name == "r") {
        ReadRun(child);
      } else if (name == "proofErr" || (name.ends_with("Pr") && &child == parent.children.data())) {
        continue;  // The parent's properties are written with its tag.
      } else if (name.ends_with("Start") || name.ends_with("End")) {
        ReadRangeMark(child);
      } else if (const Element* content = ContentOf(child)) {
        const bool has_properties = content->children[0].name.ends_with("Pr");
        const size_t begin = has_properties ? content->children[0].close.end : content->open.end;
        Add({Kind::kOpen, fragment_.Copy({child.open.begin, begin})});
        ReadContent(*content);
        Add({Kind::kClose, fragment_.Copy({content->close.begin, child.close.end})});
      } else {
        if (name == "fldSimple") WarnOfResult(child["instr"]);
        const bool gone = rows::WordContentOf(name) == WordContent::kNoText;
        // Words must not cross a part of a field that has been deleted.
        AddAtom(fragment_.Copy(child), gone, gone && HasFieldCharacter(child));
      }
    }
  }

  // What holds the runs of a link, a content control or the like. Null for anything else.
  const Element* ContentOf(const Element& element) const {
    const Element* content = nullptr;
    if (element.name == "sdt") {
      const Element* properties = element.Child("sdtPr");
      if (properties == nullptr || !KeepsItsWords(*properties, segments_)) {
        content = element.Child("sdtContent");
      }
    } else if (element.name == "fldSimple"
                   ? HasProseResult(element["instr"])
                   : IsListed(element.name, " hyperlink ins moveTo smartTag customXml dir bdo ")) {
      content = &element;
    }
    return content != nullptr && !content->children.empty() ? content : nullptr;
  }

  void ReadRangeMark(const Element& mark) {
    const bool starts = mark.name.ends_with("Start");
    const std::string key =
        mark.name.substr(0, mark.name.size() - (starts ? 5 : 3)).append(mark["id"]);
    const size_t range = std::hash<std::string>()(key);
    std::string xml = fragment_.Copy(mark);
    // Word leaves these wherever text was edited or copied. They move to the paragraph's ends.
    const std::string_view name = mark.name == "bookmarkStart" ? mark["name"] : "";
    if (name == "_GoBack" || name.starts_with("_Hl") || name.starts_with("OLE_LINK")) {
      widened_[range] = marks_.size();
      head_ += xml;
    } else if (!starts && widened_.contains(range)) {
      (widened_[range] == marks_.size() ? head_ : tail_) += xml;
    } else if (fields_.hidden()) {
      AddHidden(std::move(xml));
    } else if (!starts && range == hidden_bookmark_ && LastIs(Role::kRangeStart) &&
               marks_.back().range == range) {
      // Links arrive at the paragraph all the same.
      head_.append(marks_.back().piece.text).append(xml);
      marks_.pop_back();
    } else {
      if (name.starts_with('_')) hidden_bookmark_ = range;
      const Role role = starts ? Role::kRangeStart : Role::kRangeEnd;
      if (!LastIs(role)) Add({.text = {}, .traits = {.silent = true, .ordered = true}}, role);
      marks_.back().piece.text += xml;
      marks_.back().range += range;
    }
  }

  void ReadRun(const Element& run) {
    const Piece format = WordFormatOf(fragment_, run);
    const Element* properties = run.First("rPr");
    const bool symbols = HasSymbolFont(run);
    for (const Element& child : run.children) {
      if (&child == properties || IsListed(child.name, " lastRenderedPageBreak softHyphen "))
        continue;
      const WordContent content = rows::WordContentOf(child.name);
      const bool shown = !fields_.hidden() && !symbols;
      // A pronunciation does not fit the translation, so only its base is kept.
      const Element* base = child.name == "ruby" ? child.Child("rubyBase") : nullptr;
      if (shown && base != nullptr) {
        ReadContent(*base);
      } else if (shown && (content == WordContent::kText || content == WordContent::kHyphen)) {
        Piece words = format;
        words.text = content == WordContent::kText ? TextOf(child) : "\u2011";
        if (!words.text.empty()) Add(std::move(words));
      } else {
        ReadRunAtom(child, InOwnRun(run, properties, child));
      }
    }
  }

  std::string TextOf(const Element& element) const {
    std::string words = element.text;
    const std::string_view space = element["space"];
    if (space.empty() ? !preserves_space_ : space != "preserve") {
      words.erase(words.find_last_not_of(" \t\r\n") + 1);
      words.erase(0, words.find_first_not_of(" \t\r\n"));
    }
    std::ranges::replace_if(words, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    return words;
  }

  std::string InOwnRun(const Element& run, const Element* properties, const Element& child) {
    std::string xml = fragment_.Copy(run.open);
    if (properties != nullptr) xml += fragment_.Copy(*properties);
    xml.append(fragment_.Copy(child)).append(fragment_.Copy(run.close));
    copied_ += xml.size();
    if (copied_ > 2 * kMaxFragmentBytes) FailFragmentTooLarge();
    return xml;
  }

  void ReadRunAtom(const Element& element, std::string xml) {
    const std::string& name = element.name;
    if (name == "fldChar") return ReadFieldCharacter(element["fldCharType"], std::move(xml));
    // LibreOffice loses a comment's range unless its reference follows it.
    if (name == "commentReference" && LastIs(Role::kRangeEnd)) {
      marks_.back().piece.text += xml;
      return;
    }
    if (name == "instrText") fields_.AddCode(element.text);
    if (name == "t" && fields_.hidden() && !IsCode(element.text)) WarnOfResult(fields_.code());
    const WordContent content = rows::WordContentOf(name);
    const bool line_break = content == WordContent::kBreak;
    // Tabs set out columns, such as a heading and its page.
    const bool boundary =
        content == WordContent::kTab || (line_break && IsListed(element["type"], " page column "));
    const bool silent = line_break || name.ends_with("Reference") || name.ends_with("Ref") ||
                        IsListed(name, " AlternateContent pict ") ||
                        element.Child("anchor") != nullptr;
    AddAtom(std::move(xml), silent, boundary);
  }

  // Names the fields that show words from elsewhere.
  void WarnOfResult(std::string_view code) {
    const std::string keyword = FieldKeyword(code);
    if (IsListed(keyword,
                 " index toa if quote title subject docproperty includetext autotext"
                 " fillin macrobutton ")) {
      segments_.Warn("the results of " + rows::Quoted(keyword) +
                     " fields are not translated, since Word would fill them in again");
    }
  }

  void ReadFieldCharacter(std::string_view type, std::string xml) {
    if (type == "begin") {
      const bool hidden = fields_.hidden();
      fields_.Begin();
      if (hidden) return AddHidden(std::move(xml));
      return Add({.text = std::move(xml), .boundary = true}, Role::kFieldBegin);
    }
    if (fields_.empty()) return AddAtom(std::move(xml), true, true);
    if (type != "end") {
      fields_.Separate();
      return AddHidden(std::move(xml));
    }
    const bool hidden = fields_.began_hidden();
    const bool entry = IsListed(FieldKeyword(fields_.code()), " xe tc ta ");
    fields_.End();
    if (hidden) return AddHidden(std::move(xml));
    if (!LastIs(Role::kFieldBegin)) {
      return Add({.text = std::move(xml), .boundary = true}, Role::kFieldEnd);
    }
    marks_.back() = {{.text = marks_.back().piece.text + xml, .traits = {.silent = entry}}};
  }

  // Makes pairs of the fields and ranges that nest with all others. A range gives way to a field.
  void PairMarks() {
    std::vector<Mark*> open;
    for (Mark& mark : marks_) {
      const bool begins = mark.role == Role::kFieldBegin || mark.role == Role::kRangeStart;
      if (mark.piece.kind == Kind::kOpen || (begins && open.size() < kMaxOpenPairs)) {
        open.push_back(&mark);
      } else if (mark.piece.kind == Kind::kClose) {
        while (open.back()->role != Role::kOther) open.pop_back();
        open.pop_back();
      } else if (begins) {
        if (mark.role == Role::kFieldBegin) open.push_back(&unpaired_);
      } else if (mark.role == Role::kFieldEnd || mark.role == Role::kRangeEnd) {
        Close(mark, open);
      }
    }
  }

  void Close(Mark& end, std::vector<Mark*>& open) {
    const bool field = end.role == Role::kFieldEnd;
    const auto found = std::find_if(open.rbegin(), open.rend(), [&](const Mark* begin) {
      return begin->role != Role::kRangeStart || (!field && begin->range == end.range);
    });
    if (found == open.rend() || (*found)->role != (field ? Role::kFieldBegin : Role::kRangeStart)) {
      return;
    }
    Mark& begin = **found;
    open.erase(std::prev(found.base()), open.end());
    if (&begin == &unpaired_) return;
    begin.piece = {Kind::kOpen, std::move(begin.piece.text)};
    end.piece = {Kind::kClose, std::move(end.piece.text)};
  }

  const Fragment& fragment_;
  bool preserves_space_;
  Fields& fields_;
  Segments& segments_;
  std::vector<Mark> marks_;
  Mark unpaired_{{}, Role::kFieldBegin};
  // What goes before and after all else.
  std::string head_;
  std::string tail_;
  std::unordered_map<size_t, size_t> widened_;  // How many marks came before each.
  size_t hidden_bookmark_ = 0;                  // The latest of those that Word names itself.
  size_t copied_ = 0;
};

}  // namespace

void Fields::Begin() {
  if (open_.size() == kMaxOpenFields) Invalid("more than {} fields do not end", kMaxOpenFields);
  open_.emplace_back();
}

void Fields::AddCode(std::string_view code) {
  constexpr size_t kEnough = 256;
  if (!open_.empty()) open_.back().code += code.substr(0, kEnough - open_.back().code.size());
}

void Fields::Separate() { open_.back().hidden = began_hidden() || !HasProseResult(code()); }

void Fields::End() { open_.pop_back(); }

bool KeepsItsWords(const Element& control_properties, Segments& segments) {
  bool filled = false;
  for (const Element& property : control_properties.children) {
    if (IsListed(property.name, " date checkbox citation bibliography ")) return true;
    // A repeating section is bound too, but has no words of its own.
    if (property.name == "repeatingSection") return false;
    filled |= IsListed(property.name, " dataBinding dropDownList comboBox ");
  }
  if (filled) {
    segments.Warn(
        "content controls that Word fills from a list, or from a property such as the title, are "
        "not translated");
  }
  return filled;
}

std::vector<Piece> ReadWordParagraph(const Fragment& fragment, const Element& paragraph,
                                     bool preserves_space, Fields& fields, Segments& segments) {
  return ParagraphReader(fragment, preserves_space, fields, segments).Read(paragraph);
}

}  // namespace xiyi::formats::office
