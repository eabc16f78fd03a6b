#include "files/rows/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <vector>

#include "base/error.h"
#include "files/rows/csv_grammar.h"
#include "files/rows/exact_json.h"
#include "files/rows/names.h"
#include "files/rows/run_record.h"

namespace xiyi::rows {
namespace {

Outcome OutcomeOfLine(std::string_view line) {
  if (IsBlank(line)) return Outcome::kMissing;
  if (!line.starts_with('{') || line.find(R"("error":)") == std::string_view::npos) {
    return Outcome::kAnswered;
  }
  try {
    return OutcomeOfWritten(ParseExactJson(line, ""));
  } catch (const Error&) {
    return Outcome::kAnswered;
  }
}

// Extends `record`, a first line, to its end. Empty if it is not a whole record of xiyi's CSV.
std::vector<std::string> CellsOfRecord(WrittenBytes& bytes, std::string& record) {
  for (auto quotes = std::ranges::count(record, '"'); quotes % 2 != 0;) {
    const size_t start = record.size();
    if (!bytes.AppendLine(record)) return {};
    quotes += std::ranges::count(std::string_view(record).substr(start), '"');
  }
  std::vector<std::string> cells;
  if (record.ends_with("\r\n")) {
    SplitCsvLine(std::string_view(record).substr(0, record.size() - 2), ',',
                 LineStart::kWholeRecord, cells);
  }
  return cells;
}

std::vector<std::string> TakeHeader(WrittenBytes& table) {
  std::string line;
  if (table.Expect("\xEF\xBB\xBF") != WrittenBytes::Match::kSame || !table.AppendLine(line))
    return {};
  return CellsOfRecord(table, line);
}

// What `path`, which exists, is a link to. Empty if that is an open descriptor.
fs::path LinkTarget(fs::path path) {
  for (; fs::is_symlink(path); path = path.parent_path() / fs::read_symlink(path)) {
    if (fs::canonical(fs::absolute(path).parent_path()).string().starts_with("/proc/")) return {};
  }
  return path;
}

bool IsOpenAs(const fs::path& path, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

void LockAgainstOtherRuns(const File& file) {
  // Some file systems have no locks, which is no reason to stop.
  const bool held = flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (held || !IsOpenAs(file.path(), file.descriptor())) {
    Fail(ErrorCode::kIo, "cannot write {}: another run is writing it", file.path().string());
  }
}

void RemoveWithRecord(const fs::path& file) {
  unlink(file.c_str());
  unlink(RunRecord::PathFor(file).c_str());
}

void MoveRecord(const fs::path& from, const fs::path& to) {
  const fs::path record = RunRecord::PathFor(to);
  if (rename(RunRecord::PathFor(from).c_str(), record.c_str()) != 0) unlink(record.c_str());
}

}  // namespace

Outcome OutcomeOf(const std::optional<Error>& error) {
  if (!error) return Outcome::kAnswered;
  return error->code() == ErrorCode::kIncomplete ? Outcome::kIncomplete : Outcome::kFailed;
}

Outcome OutcomeOfWritten(const OrderedJson& added) {
  // Unless it comes last, "tasks" is a field of the input's.
  const auto tasks = added.find("tasks");
  if (tasks != added.end() && tasks->is_object() && &*tasks == &added.back()) {
    const auto failed = [](const OrderedJson& task) { return task.contains("error"); };
    if (std::none_of(tasks->begin(), tasks->end(), failed)) return Outcome::kAnswered;
    return std::all_of(tasks->begin(), tasks->end(), failed) ? Outcome::kFailed
                                                             : Outcome::kIncomplete;
  }
  if (!added.contains("error")) return Outcome::kAnswered;
  // In a table, each of several tasks has a column "NAME results".
  for (const auto& field : added.items()) {
    if (field.key() == "translation" || field.key().ends_with(" results"))
      return Outcome::kIncomplete;
  }
  return Outcome::kFailed;
}

std::vector<std::string> HeaderOfTable(const fs::path& path) {
  WrittenBytes table(path);
  return TakeHeader(table);
}

RowCounts CountRows(const fs::path& path) {
  RowCounts counts;
  std::string line;
  WrittenBytes table(path);
  const std::vector<std::string> names = TakeHeader(table);
  if (std::ranges::find(names, "error") == names.end()) {
    for (WrittenBytes lines(path); !lines.AtEnd();) {
      line.clear();
      lines.AppendLine(line);
      counts.Add(OutcomeOfLine(line));
    }
    return counts;
  }
  for (line.clear(); table.AppendLine(line); line.clear()) {
    const std::vector<std::string> cells = CellsOfRecord(table, line);
    if (cells.size() < names.size()) continue;
    OrderedJson filled = OrderedJson::object();
    for (size_t index = 0; index < names.size(); ++index) {
      if (!cells[index].empty()) AddNewField(filled, names[index], true);
    }
    counts.Add(OutcomeOfWritten(filled));
  }
  return counts;
}

std::array<fs::path, 2> FilesBeside(const fs::path& output) {
  return {output.string() + ".xiyi-new", output.string() + ".xiyi-previous"};
}

void CopyPermissions(const fs::path& from, const File& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) FailIo("read", from, errno);
  // Apart, since a user who may not give a file away may still choose its group. Some file systems
  // have neither owners nor modes.
  std::ignore = fchown(to.descriptor(), static_cast<uid_t>(-1), status.st_gid);
  fchmod(to.descriptor(), status.st_mode & ACCESSPERMS);
  std::ignore = fchown(to.descriptor(), status.st_uid, static_cast<gid_t>(-1));
}

OutputFile::OutputFile(const std::string& path, OnBeside on_beside)
    : on_beside_(std::move(on_beside)) {
  if (path.empty() || (IsOpenAs(path, STDOUT_FILENO) && LinkTarget(path).empty())) return;
  const bool is_new = access(path.c_str(), F_OK) != 0;
  file_.emplace(path, O_WRONLY | O_CREAT | O_APPEND);
  if (fs::is_regular_file(path)) path_ = LinkTarget(path);
  if (path_.empty()) return;
  LockAgainstOtherRuns(*file_);
  created_ = is_new;
  // A file-size limit must fail the write, not end the process in the middle of a row.
  std::signal(SIGXFSZ, SIG_IGN);
}

OutputFile::~OutputFile() {
  if (finished_) return;
  // With a record, even an empty file tells --resume which run was the latest.
  if (beside_ && size_ == 0 && access(RunRecord::PathFor(beside_->path()).c_str(), F_OK) != 0) {
    Discard();
  }
  if (created_ && IsOpenAs(path_, file_->descriptor()) &&
      lseek(file_->descriptor(), 0, SEEK_END) == 0) {
    RemoveWithRecord(path_);
  }
}

void OutputFile::Begin() {
  if (path_.empty()) return;
  if (file_->Size() > 0) return BeginBeside();
  unlink(RunRecord::PathFor(path_).c_str());
  for (const fs::path& file : FilesBeside(path_)) RemoveWithRecord(file);
}

void OutputFile::BeginBeside() {
  const auto [latest, previous] = FilesBeside(path_);
  if (fs::is_regular_file(latest) && !fs::is_empty(latest) &&
      (!fs::is_regular_file(previous) || CountRows(latest).IsAsCompleteAs(CountRows(previous)))) {
    if (rename(latest.c_str(), previous.c_str()) != 0) FailIo("write", previous, errno);
    MoveRecord(latest, previous);
  }
  RemoveWithRecord(latest);
  OpenBeside(latest);
  size_ = 0;
}

void OutputFile::Continue(const fs::path& file, uint64_t size) {
  if (file != path_) OpenBeside(file);
  const File& written = beside_ ? *beside_ : *file_;
  if (written.Size() != size) written.Truncate(size);
  size_ = size;
}

void OutputFile::OpenBeside(const fs::path& file) {
  beside_.emplace(file, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  LockAgainstOtherRuns(*beside_);  // For when it has become the output.
  CopyPermissions(path_, *beside_);
  if (on_beside_) on_beside_(file);
}

void OutputFile::Append(std::string_view bytes) {
  const std::optional<File>& file = beside_ ? beside_ : file_;
  const int descriptor = file ? file->descriptor() : STDOUT_FILENO;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor, rest.data(), rest.size()));
    if (size < 0) {
      const int error_number = errno;
      if (!path_.empty()) file->Truncate(size_);
      FailIo("write", file ? file->path() : "standard output", error_number);
    }
    rest.remove_prefix(size);
  }
  size_ += bytes.size();
}

bool OutputFile::Finish(const RowCounts& made) {
  finished_ = true;
  if (!beside_) return true;
  // A run without a failure is complete, however small its input.
  const bool complete = made.answered > 0 && made.incomplete == 0 && made.failed == 0;
  if (!complete && fs::exists(path_) && !made.IsAsCompleteAs(CountRows(path_))) return false;
  Replace();
  return true;
}

void OutputFile::Replace() {
  const fs::path& made = beside_->path();
  beside_->Sync();
  if (!IsOpenAs(made, beside_->descriptor())) FailIo("read", made, ENOENT);
  if (rename(made.c_str(), path_.c_str()) != 0) {
    // A file that is mounted by itself, or is another user's in /tmp, can only be written over.
    if (errno != EBUSY && errno != EPERM) FailIo("write", path_, errno);
    file_->Truncate(0);
    for (WrittenBytes bytes(made); !bytes.AtEnd();) file_->Write(bytes.Take(SIZE_MAX));
    file_->Sync();
  }
  MoveRecord(made, path_);
  for (const fs::path& file : FilesBeside(path_)) RemoveWithRecord(file);
  if (on_beside_) on_beside_({});
}

void OutputFile::Discard() {
  if (!beside_) return;
  RemoveWithRecord(beside_->path());
  beside_.reset();
  if (on_beside_) on_beside_({});
}

}  // namespace xiyi::rows
