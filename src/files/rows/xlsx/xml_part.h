#pragma once

#include <charconv>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "files/rows/xlsx/archive.h"

struct XML_ParserStruct;

namespace xiyi::rows::xlsx {

// The number that is the whole of `text`.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

class Attributes {
 public:
  explicit Attributes(const char** pairs) : pairs_(pairs) {}

  // Empty if absent.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

// An XML file in a workbook, streamed to the methods of a subclass, which may throw. Names come
// without their namespace prefix: writers differ in those, and the names used here do not clash.
class XmlPart {
 public:
  XmlPart(Archive& archive, const std::string& name);
  virtual ~XmlPart() = default;

  // Reads on to the next Pause() and returns true, or to the end and returns false.
  bool Parse();

  double FractionRead() const { return part_.FractionRead(); }

 protected:
  virtual void Start(std::string_view name, const Attributes& attributes) = 0;
  virtual void End(std::string_view /*name*/) {}
  virtual void Text(std::string_view /*piece*/) {}

  void Pause();
  [[noreturn]] void FailDamaged(std::string_view cause) const { part_.FailDamaged(cause); }

 private:
  template <typename Handler>
  static void Handle(void* self, const Handler& handler) noexcept;

  Archive::Part part_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr thrown_;  // Must not pass through the parser's C frames.
  size_t depth_ = 0;
  size_t bytes_since_event_ = 0;
  bool paused_ = false;
  bool ended_ = false;
};

}  // namespace xiyi::rows::xlsx
