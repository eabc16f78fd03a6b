#include "translation/markup/xml_events.h"

#define XML_GE 1  // Declares the limit on amplification.
#include <expat.h>

#include <new>
#include <utility>

#include "base/error.h"
#include "translation/markup/run.h"

namespace xiyi::markup {
namespace {

// Expat copies what it is fed, and counts it in an int.
constexpr size_t kXmlPieceBytes = size_t{1} << 20;
// By how much entities in attributes may multiply a text, once it is past 8 MiB.
constexpr float kXmlAmplification = 4;

XmlEvent::Type TypeOfXmlMarkup(std::string_view bytes, size_t depth) {
  using enum XmlEvent::Type;
  if (depth == 0) return bytes == "<!DOCTYPE" ? kDoctype : kOther;
  if (bytes == "<![CDATA[") return kCdataStart;
  if (bytes == "]]>") return kCdataEnd;
  return bytes.starts_with('&') ? kEntity : kOther;
}

void AppendXmlEscaped(std::string_view text, bool in_attribute, std::string& out) {
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    const char32_t code = character.valid ? character.code : U'\uFFFD';
    at += character.size;
    const bool blank = code == '\t' || code == '\n';
    if (code == '&') {
      out += "&amp;";
    } else if (code == '<' || code == '>') {
      out += code == '<' ? "&lt;" : "&gt;";
    } else if (in_attribute && (code == '"' || code == '\'')) {
      out += code == '"' ? "&quot;" : "&apos;";
    } else if (code == '\r' || (in_attribute && blank)) {
      out.append("&#").append(std::to_string(code)).push_back(';');
    } else if (blank || (code >= ' ' && code != 0xFFFE && code != 0xFFFF)) {
      text::AppendUtf8(code, out);
    }
  }
}

}  // namespace

std::optional<std::string_view> XmlEvent::Attribute(std::string_view qualified_name) const {
  for (const char* const* pair = attributes; pair != nullptr && *pair != nullptr; pair += 2) {
    if (pair[0] == qualified_name) return pair[1];
  }
  return std::nullopt;
}

std::optional<std::string_view> XmlEvent::LocalAttribute(std::string_view local) const {
  for (const char* const* pair = attributes; pair != nullptr && *pair != nullptr; pair += 2) {
    const std::string_view key = pair[0];
    if (key.substr(key.find(':') + 1) == local && !key.starts_with("xmlns:")) return pair[1];
  }
  return std::nullopt;
}

XmlParser::XmlParser(Handler handler)
    : handler_(std::move(handler)), expat_(XML_ParserCreate("UTF-8"), XML_ParserFree) {
  using enum XmlEvent::Type;
  XML_Parser expat = expat_.get();
  if (expat == nullptr) throw std::bad_alloc();
  XML_SetUserData(expat, this);
  XML_SetBillionLaughsAttackProtectionMaximumAmplification(expat, kXmlAmplification);
  XML_SetStartElementHandler(expat, [](void* self, const char* name, const char** attributes) {
    Send(self, {.type = kStart, .span = {}, .name = name, .attributes = attributes});
  });
  XML_SetEndElementHandler(expat, [](void* self, const char* name) {
    Send(self, {.type = kEnd, .span = {}, .name = name});
  });
  XML_SetCharacterDataHandler(expat, [](void* self, const char* data, int size) {
    Send(self, {.type = kText, .span = {}, .text = {data, static_cast<size_t>(size)}});
  });
  // With this handler, expat passes a reference on instead of expanding it.
  XML_SetDefaultHandler(expat, [](void* self, const char* data, int size) {
    const std::string_view bytes(data, static_cast<size_t>(size));
    const size_t depth = static_cast<XmlParser*>(self)->depth_;
    Send(self, {.type = TypeOfXmlMarkup(bytes, depth), .span = {}, .text = bytes});
  });
  XML_SetXmlDeclHandler(expat, [](void* self, const char*, const char* encoding, int) {
    Send(self, {.type = kDeclaration, .span = {}, .text = encoding == nullptr ? "" : encoding});
  });
}

void XmlParser::Send(void* parser, XmlEvent event) noexcept {
  XmlParser& self = *static_cast<XmlParser*>(parser);
  if (self.failure_) return;
  XML_Parser expat = self.expat_.get();
  try {
    ParseBudget::Step();
    event.span.begin = static_cast<size_t>(XML_GetCurrentByteIndex(expat));
    event.span.end = event.span.begin + static_cast<size_t>(XML_GetCurrentByteCount(expat));
    if (event.type == XmlEvent::Type::kEnd) --self.depth_;
    event.depth = self.depth_;
    if (event.type == XmlEvent::Type::kStart && self.depth_++ > kMaxDepth) FailTooDeep();
    self.handler_(event);
  } catch (...) {
    self.failure_ = std::current_exception();
    XML_StopParser(expat, XML_FALSE);
  }
}

void XmlParser::Feed(std::string_view piece, bool last) {
  // Expat would take these for the start of UTF-16.
  if (fed_ < 2 &&
      piece.substr(0, 2 - fed_).find_first_of(std::string_view("\0\xFE\xFF", 3)) != piece.npos) {
    Invalid("the XML is not well formed at line 1: it is not in UTF-8");
  }
  fed_ += piece.size();
  do {
    const std::string_view part = piece.substr(0, kXmlPieceBytes);
    piece.remove_prefix(part.size());
    const XML_Status status =
        XML_Parse(expat_.get(), part.data(), static_cast<int>(part.size()), last && piece.empty());
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) {
      Invalid("the XML is not well formed at line {}: {}", line(),
              XML_ErrorString(XML_GetErrorCode(expat_.get())));
    }
  } while (!piece.empty());
}

size_t XmlParser::line() const { return XML_GetCurrentLineNumber(expat_.get()); }

void AppendXmlText(std::string_view text, std::string& out) { AppendXmlEscaped(text, false, out); }

void AppendXmlAttribute(std::string_view text, std::string& out) {
  AppendXmlEscaped(text, true, out);
}

std::string WithXmlAttribute(std::string_view tag, std::string_view name, std::string_view value) {
  std::string escaped;
  AppendXmlAttribute(value, escaped);
  std::string made(tag);
  size_t end = tag.find_first_of(" \t\r\n/>");  // Of the name, and then of each attribute.
  for (size_t equals = tag.find('=', end); equals != tag.npos; equals = tag.find('=', end)) {
    const size_t open = tag.find_first_of("\"'", equals);
    const size_t close = tag.find(tag.at(open), open + 1);
    if (text::Trim(tag.substr(end, equals - end)) == name) {
      return made.replace(open + 1, close - open - 1, escaped);
    }
    end = close + 1;
  }
  return made.insert(end, Formatted(" {}=\"{}\"", name, escaped));
}

}  // namespace xiyi::markup
