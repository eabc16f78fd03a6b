#pragma once

#include <boost/crc.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/format.h"
#include "base/json.h"
#include "files/rows/output_file.h"

namespace xiyi::rows {

// The settings that made a file of rows, kept in a hidden file beside it. It has checksums of the
// rows, so that it is not believed about another file that takes the same name.
class RunRecord {
 public:
  static fs::path PathFor(const fs::path& rows) {
    return rows.parent_path() / Formatted(".{}.xiyi", rows.filename().string());
  }

  // Nothing if there is none, or it cannot be read.
  static std::optional<RunRecord> Of(const fs::path& rows) try {
    constexpr size_t kMostBytes = 1 << 20;
    const auto json =
        ParseJson<OrderedJson>(ReadFile(PathFor(rows), kMostBytes), "", ErrorCode::kIo);
    RunRecord record(json.at("settings"));
    json.at("checksums").get_to(record.checksums_);
    json.at("resumes_output").get_to(record.resumes_output);
    return record;
  } catch (const std::exception&) {
    return std::nullopt;
  }

  explicit RunRecord(OrderedJson settings) : settings_(std::move(settings)) {}

  const OrderedJson& settings() const { return settings_; }

  // Whether the file has the first of the recorded rows, and no others in place of the rest.
  bool Describes(const fs::path& rows) const {
    WrittenBytes bytes(rows);
    boost::crc_32_type crc;
    uint64_t done = 0;
    bool matched = false;
    for (const auto& [size, checksum] : checksums_) {
      while (done < size) {
        const std::string_view piece = bytes.Take(size - done);
        if (piece.empty()) return matched;
        crc.process_bytes(piece.data(), piece.size());
        done += piece.size();
      }
      if (crc.checksum() != checksum) return false;
      matched = true;
    }
    return matched;
  }

  // Names each setting that differs. Empty if none does.
  std::string DifferencesFrom(const OrderedJson& settings, const OrderedJson& former) const {
    const auto shown = [](const OrderedJson& value) {
      return value.is_null()     ? "unset"
             : value.is_string() ? value.get<std::string>()
                                 : value.dump();
    };
    std::string differences;
    for (const auto& [name, now] : settings.items()) {
      const auto then = settings_.find(name);
      if (then == settings_.end() || *then == now) continue;
      if (former.contains(name) && *then == former[name]) continue;
      differences += Formatted("{}{} was {} and is now {}", differences.empty() ? "" : ", ", name,
                               shown(*then), shown(now));
    }
    return differences;
  }

  void AddHeader(std::string_view bytes) {
    crc_.process_bytes(bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  void AddRow(std::string_view bytes) {
    AddHeader(bytes);
    has_rows_ = true;
    if (checksums_.empty() || size_ >= 2 * checksums_.back().first) TakeChecksum();
  }

  // AddRow() takes a checksum whenever the size has doubled; this takes one now.
  void TakeChecksum() {
    if (!has_rows_ || (!checksums_.empty() && checksums_.back().first == size_)) return;
    checksums_.emplace_back(size_, crc_.checksum());
  }

  bool has_unsaved_checksum() const { return saved_checksums_ < checksums_.size(); }
  uint64_t size() const { return size_; }

  void Save(const fs::path& rows) {
    saved_checksums_ = checksums_.size();
    AtomicFile file(PathFor(rows));
    CopyPermissions(rows, file.file());
    file.file().Write(ToJsonLine({{"settings", settings_},
                                  {"checksums", checksums_},
                                  {"resumes_output", resumes_output}}) +
                      "\n");
    file.Commit();
  }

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
