#include "files/rows/run_record.h"

#include "base/format.h"
#include "files/rows/output_file.h"
#include "files/rows/written_rows.h"

namespace xiyi::rows {

fs::path RunRecord::PathFor(const fs::path& rows) {
  return rows.parent_path() / Formatted(".{}.xiyi", rows.filename().string());
}

std::optional<RunRecord> RunRecord::Of(const fs::path& rows) try {
  constexpr size_t kMostBytes = 1 << 20;
  const auto json = ParseJson<OrderedJson>(ReadFile(PathFor(rows), kMostBytes), "", ErrorCode::kIo);
  RunRecord record(json.at("settings"));
  json.at("checksums").get_to(record.checksums_);
  json.at("resumes_output").get_to(record.resumes_output);
  return record;
} catch (const std::exception&) {
  return std::nullopt;
}

bool RunRecord::Describes(const fs::path& rows) const {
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

std::string RunRecord::DifferencesFrom(const OrderedJson& settings) const {
  const auto shown = [](const OrderedJson& value) {
    return value.is_null() ? "unset" : value.is_string() ? value.get<std::string>() : value.dump();
  };
  std::string differences;
  for (const auto& [name, now] : settings.items()) {
    const auto then = settings_.find(name);
    if (then == settings_.end() || *then == now) continue;
    differences += Formatted("{}{} was {} and is now {}", differences.empty() ? "" : ", ", name,
                             shown(*then), shown(now));
  }
  return differences;
}

void RunRecord::AddHeader(std::string_view bytes) {
  crc_.process_bytes(bytes.data(), bytes.size());
  size_ += bytes.size();
}

void RunRecord::AddRow(std::string_view bytes) {
  AddHeader(bytes);
  has_rows_ = true;
  if (checksums_.empty() || size_ >= 2 * checksums_.back().first) TakeChecksum();
}

void RunRecord::TakeChecksum() {
  if (!has_rows_ || (!checksums_.empty() && checksums_.back().first == size_)) return;
  checksums_.emplace_back(size_, crc_.checksum());
}

void RunRecord::Save(const fs::path& rows) {
  saved_checksums_ = checksums_.size();
  AtomicFile file(PathFor(rows));
  CopyPermissions(rows, file.file());
  file.file().Write(ToJsonLine({{"settings", settings_},
                                {"checksums", checksums_},
                                {"resumes_output", resumes_output}}) +
                    "\n");
  file.Commit();
}

}  // namespace xiyi::rows
