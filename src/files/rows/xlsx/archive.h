#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/text/unicode.h"
#include "files/rows/reader.h"

struct XML_ParserStruct;
struct zip;
struct zip_file;

namespace xiyi::rows::xlsx {

// Against zip bombs, a workbook may unpack to the larger of these. Real ones grow 5 to 30 times.
inline constexpr uint64_t kUnpackedBytesAlwaysAllowed = uint64_t{256} << 20;
inline constexpr uint64_t kMaxUnpackedRatio = 200;

// The zip file that a workbook or a Word document is. A pipe is first copied to a temporary file,
// and InputOptions::bytes are read where they lie.
class Archive {
 public:
  enum class Kind { kWorkbook, kDocument };

  explicit Archive(const InputOptions& options, Kind kind = Kind::kWorkbook);

  const std::string& name() const { return name_; }
  bool Has(const std::string& part) const { return IndexOf(part).has_value(); }
  // Among the zip file's entries.
  std::optional<uint64_t> IndexOf(const std::string& part) const;

  // As declared, or 0 if the part is missing.
  uint64_t SizeOf(const std::string& part) const;

  // Calls `read`, whose bytes will be read again. So they count towards a limit of their own.
  template <typename Read>
  void Preview(const Read& read) {
    std::swap(unpacked_bytes_, previewed_bytes_);
    read();
    std::swap(unpacked_bytes_, previewed_bytes_);
  }

  // Before all that has been read is read again.
  void CountAfresh() { unpacked_bytes_ = previewed_bytes_ = 0; }

  [[noreturn]] void FailDamaged(std::string_view cause) const;

 private:
  friend class XmlPart;

  [[noreturn]] void FailTooLarge() const;

  std::string name_;
  Kind kind_;
  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::unordered_map<std::string, uint64_t> indexes_;
  uint64_t allowed_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
  uint64_t previewed_bytes_ = 0;
};

// The number that is the whole of `text`.
template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

inline std::string_view LocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

inline bool IsTrue(std::string_view flag) { return flag == "1" || flag == "true"; }

class Attributes {
 public:
  explicit Attributes(const char** pairs) : pairs_(pairs) {}

  // Empty if absent.
  std::string_view operator[](std::string_view name) const;

  // Calls visit(name, value) for each. Names have their prefixes.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const char** pair = pairs_; *pair != nullptr; pair += 2) visit(pair[0], pair[1]);
  }

 private:
  const char** pairs_;
};

// An XML file in a workbook, streamed to the methods of a subclass, which may throw. Names come
// without their namespace prefix: writers differ in those, and the names used here do not clash.
class XmlPart {
 public:
  // Must not outlive `archive`.
  XmlPart(Archive& archive, const std::string& name);
  virtual ~XmlPart() = default;

  // Reads on to the next Pause() and returns true, or to the end and returns false.
  bool Parse();

  double FractionRead() const {
    return bytes_read_ >= size_ ? 1 : static_cast<double>(bytes_read_) / static_cast<double>(size_);
  }

 protected:
  virtual void Start(std::string_view name, const Attributes& attributes) = 0;
  virtual void End(std::string_view /*name*/) {}
  virtual void Text(std::string_view /*piece*/) {}
  // The part's next bytes, before any of their events.
  virtual void Bytes(std::string_view /*chunk*/) {}

  // Where the tag or text that is being handled lies in the part. The end of <a/> has no bytes.
  text::Span EventSpan() const;
  void Pause();
  [[noreturn]] void FailDamaged(std::string_view cause) const;

 private:
  template <typename Handler>
  static void Handle(void* self, const Handler& handler) noexcept;
  // Returns 0 at the end.
  size_t Read(char* buffer, size_t capacity);

  Archive& archive_;
  std::string name_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  uint64_t size_ = 0;
  uint64_t bytes_read_ = 0;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr thrown_;  // Must not pass through the parser's C frames.
  size_t depth_ = 0;
  size_t bytes_since_event_ = 0;
  bool paused_ = false;
  bool ended_ = false;
};

}  // namespace xiyi::rows::xlsx
