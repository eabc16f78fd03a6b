#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/xlsx/archive.h"
#include "translation/formats/segments.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming)

// The zip file that an Office document is, read from memory and written to memory.
namespace xiyi::formats::office {

using rows::xlsx::Archive;

// A part's new content. It is packed as it comes, since XML is many times its packed size.
class PackedPart {
 public:
  PackedPart();

  void Write(std::string_view bytes);

 private:
  friend class Package;

  void Deflate(std::string_view bytes, int flush);

  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
  std::string packed_;
  uint64_t size_ = 0;
  uint32_t crc_ = 0;
};

class Package {
 public:
  struct Related {
    std::string type;  // The last word of the link's type, such as "header".
    std::string part;
    std::string from;
  };

  // Borrows `bytes` and `segments`.
  Package(std::string_view bytes, Archive::Kind kind, Segments& segments);

  Archive& archive() { return archive_; }
  Segments& segments() { return segments_; }
  const std::string& main_part() const { return main_part_; }
  // Each part that can be reached from the main one, once, and nearer ones first.
  const std::vector<Related>& related() const { return related_; }

  void Replace(const std::string& part, PackedPart content);

  // The zip file. Other parts keep their packed bytes, and all keep their order and dates.
  std::string Finish();

 private:
  struct Replacement;

  std::string_view bytes_;
  Segments& segments_;
  Archive archive_;
  std::string main_part_;
  std::vector<Related> related_;
  std::vector<std::pair<uint64_t, PackedPart>> replaced_;  // With their indexes in the zip file.
};

}  // namespace xiyi::formats::office
