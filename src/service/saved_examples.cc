#include "service/saved_examples.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <set>
#include <unordered_set>

#include "base/error.h"
#include "base/file.h"
#include "base/file_stamp.h"
#include "base/text/bom.h"
#include "files/rows/names.h"
#include "service/examples.h"
#include "service/quality/labelled.h"
#include "service/writers.h"

namespace xiyi::service {
namespace {

// It is on the file itself, which leaves nothing beside a user's file.
class ExclusiveLock {
 public:
  explicit ExclusiveLock(const File& file) : file_(file) {
    if (TEMP_FAILURE_RETRY(flock(file.descriptor(), LOCK_EX)) != 0)
      FailIo("lock", file.path(), errno);
  }
  // Closing would not release it if a child had inherited the descriptor.
  ~ExclusiveLock() { flock(file_.descriptor(), LOCK_UN); }
  ExclusiveLock(const ExclusiveLock&) = delete;

 private:
  const File& file_;
};

size_t KeyOfText(std::string_view text) {
  return std::hash<std::string>()(text::ToValidUtf8(text::Trim(text)));
}

}  // namespace

// Which texts have answers in one file.
class SavedExamples::Index {
 public:
  explicit Index(fs::path path) : path_(std::move(path)) {}

  void Check(TaskKind kind) {
    const MutexLock lock(mutex_);
    if (!Exists()) {
      const fs::path folder = fs::absolute(path_).parent_path();
      if (access(folder.c_str(), W_OK | X_OK) != 0) FailIo("write", path_, errno);
      return;
    }
    const File file(path_, O_RDWR);
    const ExclusiveLock exclusive(file);
    Update(file, kind);
  }

  void Add(TaskKind kind, std::string_view text, std::span<const ExtractionResult> results) {
    const std::string line = ToJsonLine(AnswerRow(kind, text, results)) + '\n';
    const MutexLock lock(mutex_);
    if (!Exists()) known_ = {};
    const File file(path_, O_RDWR | O_CREAT | O_APPEND);
    const ExclusiveLock exclusive(file);
    Update(file, kind);
    if (known_.answered.contains(KeyOfText(text))) return;
    if (known_.answered.size() >= kMaxLabelledExamples) {
      Invalid("{} is full, with {} examples", path_.string(), kMaxLabelledExamples);
    }
    const uint64_t size = file.Size();
    try {
      file.Write(size > known_.size ? '\n' + line : line);
    } catch (const Error&) {
      file.Truncate(size);
      throw;
    }
    ReadOn(file);
  }

 private:
  // Of the file's first `size` bytes, which end a line.
  struct Known {
    std::string stamp;
    ino_t inode = 0;
    uint64_t size = 0;
    std::string last_line;
    bool has_rows = false;
    std::set<TaskKind> kinds;
    std::unordered_set<size_t> answered;
  };

  bool Exists() const {
    const std::string extension = path_.extension();
    if (!rows::IsSameName(extension, ".jsonl") && !rows::IsSameName(extension, ".ndjson")) {
      Invalid("answers are saved as JSON Lines, so {} must end in .jsonl", path_.string());
    }
    std::error_code ignored;
    const fs::file_status status = fs::status(path_, ignored);
    if (fs::exists(status) && !fs::is_regular_file(status))
      Invalid("{} is not a regular file", path_.string());
    return fs::exists(status);
  }

  // Reads only what others have added, unless the file has changed in another way.
  void Update(const File& file, TaskKind kind) XIYI_REQUIRES(mutex_) {
    if (FileStamp(path_) != known_.stamp) {
      if (!HasOnlyGrown(file)) known_ = {};
      ReadOn(file);
    }
    if (known_.kinds.size() == known_.kinds.count(kind)) return;
    Invalid("{} holds {}; choose another file for this task's answers", path_.string(),
            kind == TaskKind::kClassify ? "spans" : "classes");
  }

  static ino_t InodeOf(const File& file) {
    struct stat status{};
    fstat(file.descriptor(), &status);
    return status.st_ino;
  }

  bool HasOnlyGrown(const File& file) const XIYI_REQUIRES(mutex_) {
    if (InodeOf(file) != known_.inode || file.Size() <= known_.size) return false;
    std::string line(known_.last_line.size(), '\0');
    file.ReadAt(known_.size - line.size(), line);
    return line == known_.last_line;
  }

  void ReadOn(const File& file) XIYI_REQUIRES(mutex_) {
    constexpr uint64_t kChunk = 1 << 20;
    constexpr size_t kLongestLine = 64 << 20;
    std::string stamp = FileStamp(path_);
    known_.inode = InodeOf(file);
    std::string line;
    std::string chunk;
    for (uint64_t at = known_.size, size = file.Size(); at < size; at += chunk.size()) {
      chunk.resize(std::min(kChunk, size - at));
      file.ReadAt(at, chunk);
      for (const char byte : chunk) {
        line += byte;
        if (line.size() > kLongestLine) FailFormat();
        if (byte != '\n') continue;
        ReadLine(line);
        known_.size += line.size();
        known_.last_line = std::exchange(line, {});
      }
    }
    ReadLine(line);
    known_.stamp = std::move(stamp);
  }

  // The first row shows what kind of file it is. A later faulty one harms no other.
  void ReadLine(std::string_view line) XIYI_REQUIRES(mutex_) {
    line = text::Trim(text::WithoutBom(line));
    if (line.empty()) return;
    rows::Row row;
    try {
      row.fields = ParseJson<OrderedJson>(line, "", ErrorCode::kInvalidArgument);
      // An output of xiyi's would no longer resume.
      const bool is_output = row.fields.contains("results") && !quality::HasAnswerColumn(row, "");
      if (is_output || !row.fields.contains("text") || !row.fields["text"].is_string())
        FailFormat();
      known_.has_rows = true;
      row.text = row.fields["text"];
      const quality::LabelledRow labelled = quality::ReadLabelled(row, "");
      known_.kinds.insert(labelled.kind());
      if (!labelled.blank) known_.answered.insert(KeyOfText(row.text));
    } catch (const Error&) {
      if (!known_.has_rows) FailFormat();
    }
  }

  [[noreturn]] void FailFormat() const {
    Invalid(R"({} holds something other than examples such as {{"text":"…","label":"…"}}, )"
            "one a line in UTF-8; choose another file for the answers",
            path_.string());
  }

  const fs::path path_;
  Mutex mutex_;
  Known known_ XIYI_GUARDED_BY(mutex_);
};

SavedExamples::SavedExamples(std::function<void(const std::string&)> log) : log_(std::move(log)) {}

SavedExamples::~SavedExamples() = default;

std::shared_ptr<SavedExamples::Index> SavedExamples::IndexOf(const std::string& path) {
  // An index that is dropped is only read again.
  constexpr size_t kMostIndexes = 256;
  const MutexLock lock(mutex_);
  if (indexes_.size() == kMostIndexes && !indexes_.contains(path)) indexes_.clear();
  std::shared_ptr<Index>& index = indexes_[path];
  if (!index) index = std::make_shared<Index>(path);
  return index;
}

void SavedExamples::Check(const std::string& path, TaskKind kind) try {
  IndexOf(path)->Check(kind);
} catch (const Error& error) {
  Invalid("{}", error.what());
}

void SavedExamples::Add(const std::string& path, TaskKind kind, std::string_view text,
                        std::span<const ExtractionResult> results) try {
  IndexOf(path)->Add(kind, text, results);
} catch (const std::exception& error) {
  bool news = false;
  {
    const MutexLock lock(mutex_);
    Failure& failure = failures_[path];
    ++failure.answers;
    news = std::exchange(failure.cause, error.what()) != error.what();
  }
  if (news && log_) log_(Formatted("an answer was not saved: {}", error.what()));
}

std::vector<std::string> SavedExamples::Failures() const {
  const MutexLock lock(mutex_);
  std::vector<std::string> lines;
  lines.reserve(failures_.size());
  for (const auto& [path, failure] : failures_) {
    lines.push_back(
        Formatted("answers that were not saved: {}; {}", failure.answers, failure.cause));
  }
  return lines;
}

}  // namespace xiyi::service
