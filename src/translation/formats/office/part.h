#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "translation/formats/office/package.h"
#include "translation/markup/splicer.h"

// Streams an XML part, and hands over chosen elements as trees. All other bytes pass through.
// Names come without their prefixes.
namespace xiyi::formats::office {

using rows::xlsx::Attributes;

// Of one chosen element, such as a paragraph with its drawings.
inline constexpr size_t kMaxFragmentBytes = size_t{32} << 20;
inline constexpr size_t kMaxFragmentElements = 500'000;

// Throws Error(kLimitExceeded).
[[noreturn]] void FailFragmentTooLarge();

struct Element {
  std::string name;
  // Its tags, in the fragment. That of <a/> is `open`, and `close` is then empty.
  text::Span open;
  text::Span close{};
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::string text{};  // Decoded, and without its children's.
  std::vector<Element> children{};

  text::Span span() const { return {open.begin, close.end}; }
  // An attribute. Empty if absent.
  std::string_view operator[](std::string_view attribute) const;
  // The first of that name, or null.
  const Element* Child(std::string_view child) const;
  // The first child if it has that name, or null. Properties come first.
  const Element* First(std::string_view child) const {
    return !children.empty() && children[0].name == child ? children.data() : nullptr;
  }
};

// A chosen element, its bytes, and the changes to them.
class Fragment {
 public:
  // Borrows both.
  Fragment(const Element& root, std::string_view bytes)
      : root_(root), bytes_(bytes), splicer_(bytes) {}

  const Element& root() const { return root_; }
  bool changed() const { return changed_; }

  // With the changes so far.
  std::string Copy(text::Span span) const { return splicer_.Copy(span); }
  std::string Copy(const Element& element) const { return Copy(element.span()); }
  // With its colon, or empty.
  std::string PrefixOf(const Element& element) const;

  void Replace(text::Span span, std::string_view xml);
  // Of an element that has an end tag.
  void ReplaceContent(const Element& element, std::string_view xml);
  void SetAttribute(const Element& element, std::string_view name, std::string_view value);

 private:
  const Element& root_;
  std::string_view bytes_;
  markup::Splicer splicer_;
  bool changed_ = false;
};

// The names of an element's ancestors, from the root.
using Path = std::span<const std::string>;

struct PartHandler {
  // Sees each element that is not inside a chosen one.
  std::function<bool(std::string_view name, const Attributes& attributes, Path path)> choose;
  std::function<void(Fragment& fragment)> take;
};

// Changes to fragments are dropped.
void ReadPart(Package& package, const std::string& part, const PartHandler& handler);
// Replaces the part in the package if a fragment changes. Without `may_change` none does, which
// saves packing the part.
void RewritePart(Package& package, const std::string& part, const PartHandler& handler,
                 bool may_change = true);

std::string XmlText(std::string_view text);
// <PREFIXname>content</PREFIXname>, where the start tag also gets `attributes`.
std::string XmlElement(std::string_view prefix, std::string_view name, std::string_view content,
                       std::string_view attributes = {});
// Sets or removes an attribute of the tag that `xml` starts with. The prefix of `name` counts only
// if the attribute is new.
void EditTag(std::string& xml, std::string_view name, std::optional<std::string_view> value);

}  // namespace xiyi::formats::office
