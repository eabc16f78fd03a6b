#pragma once

#include <boost/crc.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace xiyi::rows {

// The settings that made a file of rows, kept in a hidden file beside it. It has checksums of the
// rows, so that it is not believed about another file that takes the same name.
class RunRecord {
 public:
  static fs::path PathFor(const fs::path& rows);
  // Nothing if there is none, or it cannot be read.
  static std::optional<RunRecord> Of(const fs::path& rows);

  explicit RunRecord(OrderedJson settings) : settings_(std::move(settings)) {}

  // Whether the file has the first of the recorded rows, and no others in place of the rest.
  bool Describes(const fs::path& rows) const;
  // Names each setting that differs. Empty if none does.
  std::string DifferencesFrom(const OrderedJson& settings) const;

  void AddHeader(std::string_view bytes);
  void AddRow(std::string_view bytes);
  // AddRow() takes a checksum whenever the size has doubled; this takes one now.
  void TakeChecksum();
  bool has_unsaved_checksum() const { return saved_checksums_ < checksums_.size(); }
  uint64_t size() const { return size_; }

  void Save(const fs::path& rows);

  // Whether these rows, which lie beside an output, come from resuming it.
  bool resumes_output = false;

 private:
  OrderedJson settings_;
  std::vector<std::pair<uint64_t, uint32_t>> checksums_;  // Of so many bytes from the start.
  size_t saved_checksums_ = 0;
  boost::crc_32_type crc_;
  uint64_t size_ = 0;
  bool has_rows_ = false;
};

}  // namespace xiyi::rows
