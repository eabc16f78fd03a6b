#include "rows/xlsx/strings.h"

#include <unicode/utf16.h>

#include <charconv>

#include "rows/messages.h"
#include "rows/xlsx/xml_part.h"
#include "text/unicode.h"

namespace xiyi::rows::xlsx {
namespace {

constexpr size_t kEscapeBytes = 7;

struct Entry {
  uint64_t offset;
  uint64_t size : 63;
  uint64_t too_long : 1;
};

std::optional<char32_t> LeadingEscape(std::string_view text) {
  if (text.size() < kEscapeBytes || !text.starts_with("_x") || text[6] != '_') return std::nullopt;
  uint16_t unit = 0;
  if (std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6]) return std::nullopt;
  return unit;
}

}  // namespace

void CellText::Append(std::string_view piece, size_t max_bytes) {
  if (too_long) return;
  too_long = text.size() + piece.size() > max_bytes;
  if (too_long) {
    CutToExcerpt(text, piece);
  } else {
    text += piece;
  }
}

void Unescape(std::string& text) {
  if (text.find("_x") == std::string::npos) return;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    std::optional<char32_t> code = LeadingEscape(rest);
    if (!code) {
      plain += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    rest.remove_prefix(kEscapeBytes);
    if (const auto trail = LeadingEscape(rest);
        U16_IS_LEAD(*code) && trail && U16_IS_TRAIL(*trail)) {
      code = U16_GET_SUPPLEMENTARY(*code, *trail);
      rest.remove_prefix(kEscapeBytes);
    }
    text::AppendUtf8(U_IS_SURROGATE(*code) ? text::kReplacementCharacter : *code, plain);
  }
  text = std::move(plain);
}

class SharedStrings::Loader final : public XmlPart {
 public:
  Loader(Archive& archive, const std::string& part, size_t max_bytes, SharedStrings& table)
      : XmlPart(archive, part), max_bytes_(max_bytes), table_(table) {}

 private:
  void Start(std::string_view name, const Attributes& /*attributes*/) override {
    state_.Start(name);
  }

  void Text(std::string_view piece) override {
    if (state_.InText()) string_.Append(piece, max_bytes_);
  }

  void End(std::string_view name) override {
    state_.End(name);
    if (name != "si") return;
    Unescape(string_.text);
    table_.entries_.AppendValue(Entry{table_.bytes_.size(), string_.text.size(), string_.too_long});
    table_.bytes_.Append(string_.text);
    string_ = {};
  }

  size_t max_bytes_;
  SharedStrings& table_;
  RichTextState state_;
  CellText string_;
};

SharedStrings::SharedStrings(Archive& archive, const std::string& part, size_t max_bytes) {
  if (!part.empty()) Loader(archive, part, max_bytes, *this).Parse();
}

std::optional<CellText> SharedStrings::Find(uint64_t index) {
  if (index >= entries_.size() / sizeof(Entry)) return std::nullopt;
  const auto entry = entries_.ReadValue<Entry>(index * sizeof(Entry));
  CellText found{std::string(entry.size, '\0'), entry.too_long != 0};
  bytes_.Read(entry.offset, entry.size, found.text.data());
  return found;
}

}  // namespace xiyi::rows::xlsx
