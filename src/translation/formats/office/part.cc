#include "translation/formats/office/part.h"

#include <algorithm>

#include "base/error.h"
#include "base/text/bom.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

using rows::xlsx::LocalName;

bool DeclaresNamespace(std::string_view attribute) { return attribute.starts_with("xmlns"); }

// Whether a part that starts so is in UTF-8.
bool StartsAsUtf8(std::string_view start) {
  if (start.substr(0, 4).find('\0') != start.npos) return false;
  start = text::WithoutBom(start);
  if (!start.starts_with("<?xml")) return true;
  const std::string declaration = markup::AsciiLowerCase(start.substr(0, start.find('>')));
  return declaration.find("encoding") == start.npos || declaration.find("utf-8") != start.npos;
}

class PartStream final : public rows::xlsx::XmlPart {
 public:
  PartStream(Package& package, const std::string& part, const PartHandler& handler, bool writes)
      : XmlPart(package.archive(), part), package_(package), part_(part), handler_(handler) {
    if (writes && !package.segments().discarded()) out_.emplace();
  }

  void Run() {
    Parse();
    Pass(start_ + held_.size());
    if (changed_ && out_) package_.Replace(part_, std::move(*out_));
  }

 private:
  void Bytes(std::string_view chunk) override {
    package_.segments().Check();
    if (start_ + held_.size() == 0 && !StartsAsUtf8(chunk)) {
      FailDamaged("it is not in UTF-8; open the file and save it again");
    }
    if (package_.segments().discarded()) out_.reset();
    Pass(settled_);
    held_.erase(0, passed_ - start_);
    start_ = passed_;
    if (held_.size() > kMaxFragmentBytes) FailFragmentTooLarge();
    held_ += chunk;
  }

  void Start(std::string_view name, const Attributes& attributes) override {
    const text::Span tag = EventSpan();
    if (open_.empty()) {
      if (!handler_.choose(name, attributes, path_)) {
        path_.emplace_back(name);
        settled_ = tag.end;
        return;
      }
      settled_ = tag.begin;
      elements_ = 0;
    }
    if (++elements_ > kMaxFragmentElements) FailFragmentTooLarge();
    open_.push_back({std::string(name), InFragment(tag)});
    attributes.ForEach([&](std::string_view key, std::string_view value) {
      if (!DeclaresNamespace(key)) open_.back().attributes.emplace_back(LocalName(key), value);
    });
  }

  void Text(std::string_view piece) override {
    if (open_.empty()) {
      settled_ = EventSpan().end;
    } else {
      open_.back().text += piece;
    }
  }

  void End(std::string_view /*name*/) override {
    const text::Span tag = EventSpan();
    if (open_.empty()) {
      path_.pop_back();
      settled_ = tag.end;
      return;
    }
    Element element = std::move(open_.back());
    open_.pop_back();
    element.close = InFragment(tag);
    if (!open_.empty()) return open_.back().children.push_back(std::move(element));

    Fragment fragment(element, Held({settled_, tag.end}));
    handler_.take(fragment);
    if (fragment.changed()) {
      changed_ = true;
      Pass(settled_);
      if (out_) out_->Write(fragment.Copy(element));
      passed_ = tag.end;
    }
    settled_ = tag.end;
  }

  text::Span InFragment(text::Span span) const {
    return {span.begin - settled_, span.end - settled_};
  }

  std::string_view Held(text::Span span) const {
    return std::string_view(held_).substr(span.begin - start_, span.size());
  }

  void Pass(size_t end) {
    if (out_) out_->Write(Held({passed_, end}));
    passed_ = end;
  }

  Package& package_;
  const std::string& part_;
  const PartHandler& handler_;
  std::optional<PackedPart> out_;
  bool changed_ = false;

  std::string held_;
  // Offsets in the part: of `held_`, of what is still to be written, and of what may still change.
  size_t start_ = 0;
  size_t passed_ = 0;
  size_t settled_ = 0;

  std::vector<std::string> path_;
  std::vector<Element> open_;  // Those of the fragment.
  size_t elements_ = 0;
};

std::string EscapeXml(std::string_view text, std::string_view special) {
  std::string xml;
  for (const char byte : text) {
    if (special.find(byte) == special.npos) {
      xml += byte;
    } else if (byte == '&' || byte == '<' || byte == '>') {
      xml += byte == '&' ? "&amp;" : byte == '<' ? "&lt;" : "&gt;";
    } else {
      xml.append("&#").append(std::to_string(byte)).push_back(';');
    }
  }
  return xml;
}

}  // namespace

void FailFragmentTooLarge() {
  Fail(ErrorCode::kLimitExceeded,
       "a paragraph or string has more than {} MiB of XML or {} elements", kMaxFragmentBytes >> 20,
       kMaxFragmentElements);
}

std::string_view Element::operator[](std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return {};
}

const Element* Element::Child(std::string_view child) const {
  for (const Element& one : children) {
    if (one.name == child) return &one;
  }
  return nullptr;
}

std::string Fragment::PrefixOf(const Element& element) const {
  const std::string_view tag = element.open.In(bytes_).substr(1);
  return std::string(tag.substr(0, tag.find_first_of(" \t\r\n/>") - element.name.size()));
}

void Fragment::Replace(text::Span span, std::string_view xml) {
  splicer_.Replace(span, xml);
  changed_ = true;
}

void Fragment::ReplaceContent(const Element& element, std::string_view xml) {
  Replace({element.open.end, element.close.begin}, xml);
}

void Fragment::SetAttribute(const Element& element, std::string_view name, std::string_view value) {
  std::string tag = Copy(element.open);
  EditTag(tag, name, value);
  Replace(element.open, tag);
}

void ReadPart(Package& package, const std::string& part, const PartHandler& handler) {
  package.archive().Preview([&] { PartStream(package, part, handler, false).Run(); });
}

void RewritePart(Package& package, const std::string& part, const PartHandler& handler,
                 bool may_change) {
  PartStream(package, part, handler, may_change).Run();
}

std::string XmlText(std::string_view text) { return EscapeXml(text, "&<>\r"); }

std::string XmlElement(std::string_view prefix, std::string_view name, std::string_view content,
                       std::string_view attributes) {
  std::string xml = "<";
  xml.append(prefix).append(name).append(attributes).append(">").append(content);
  return xml.append("</").append(prefix).append(name).append(">");
}

void EditTag(std::string& xml, std::string_view name, std::optional<std::string_view> value) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto quoted = [&] { return '"' + EscapeXml(*value, "&<>\"\t\r\n") + '"'; };
  // The tag is well formed, so each name is followed by a value in quotes.
  size_t at = xml.find_first_of(" \t\r\n/>");
  for (size_t begin = xml.find_first_not_of(kSpace, at); xml[begin] != '/' && xml[begin] != '>';
       begin = xml.find_first_not_of(kSpace, at)) {
    const std::string_view key =
        std::string_view(xml).substr(begin, xml.find_first_of(" \t\r\n=", begin) - begin);
    const size_t quote = xml.find_first_of("\"'", begin);
    const size_t end = xml.find(xml[quote], quote + 1) + 1;
    if (LocalName(key) == LocalName(name) && DeclaresNamespace(key) == DeclaresNamespace(name)) {
      if (value) {
        xml.replace(quote, end - quote, quoted());
      } else {
        xml.erase(at, end - at);
      }
      return;
    }
    at = end;
  }
  if (value) xml.insert(at, ' ' + std::string(name) + '=' + quoted());
}

}  // namespace xiyi::formats::office
