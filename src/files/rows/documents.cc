#include "files/rows/documents.h"

#include <algorithm>
#include <cctype>
#include <compare>
#include <span>
#include <string>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"

namespace xiyi::rows {
namespace {

constexpr const char* kDocumentKinds = ".txt, .md, .docx, .srt or .vtt";

bool IsDocumentName(const fs::path& path) {
  const std::string extension = path.extension();
  const auto is = [&](std::string_view kind) { return IsSameName(extension, kind); };
  return is(".txt") || is(".md") || is(".markdown") || is(".docx") || is(".srt") || is(".vtt");
}

// What file managers hide, and the locks of open Office documents.
bool IsHiddenName(const std::string& name) {
  return name.starts_with('.') || name.starts_with("~$") || IsSameName(name, "Thumbs.db") ||
         IsSameName(name, "desktop.ini");
}

// Removes a number, or else one byte, and returns what it is compared by.
std::tuple<int, size_t, std::string_view> TakeSortKey(std::string_view& name) {
  std::string_view digits = name.substr(0, name.find_first_not_of("0123456789"));
  const auto byte = static_cast<unsigned char>(name.front());
  name.remove_prefix(std::max<size_t>(digits.size(), 1));
  if (digits.empty()) {
    const int rank = byte == '/' ? 0 : byte == '.' ? 1 : byte < 0x80 ? std::tolower(byte) : byte;
    return {rank, 0, {}};
  }
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {'0', digits.size(), digits};
}

class DocumentsReader final : public Reader {
 public:
  explicit DocumentsReader(const InputOptions& options) : options_(options) {
    AddPath(options.path);
    for (const std::string& path : options.more_paths) AddPath(path);
    std::ranges::sort(others_, IsNaturallyBefore);
    if (!others_.empty()) {
      notice_ = Formatted("these are not read, since they are not {} files: {}", kDocumentKinds,
                          QuotedList(others_));
    }
    if (!std::ranges::all_of(entries_, [](const Entry& entry) { return !entry.fault.empty(); })) {
      return;
    }
    std::string message =
        options.more_paths.empty()
            ? Formatted("the folder {} holds no {} file", options.Name(), kDocumentKinds)
            : Formatted("several inputs must be {} files, or folders of them", kDocumentKinds);
    if (!entries_.empty()) AddNote(message, Quoted(entries_[0].path) + ": " + entries_[0].fault);
    AddNote(message, notice_);
    throw Error(ErrorCode::kInvalidArgument, message);
  }

  bool Next(Row& row) override {
    if (next_ == entries_.size()) return false;
    const Entry& entry = entries_[next_++];
    row = {};
    row.error = entry.fault;
    try {
      if (row.error.empty()) row = Read(entry.path);
    } catch (const Error& error) {
      row.error = error.what();
    }
    row.line = next_;
    row.source = text::ToValidUtf8(std::string_view(entry.path).substr(entry.name_start));
    row.fields = {{columns_[0], row.source}, {columns_[1], row.text}};
    row.transcript = IsTranscriptFile({.path = entry.path, .transcripts = true});
    AddNote(row.warning, std::exchange(notice_, {}));
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override {
    return static_cast<double>(next_) / static_cast<double>(entries_.size());
  }

 private:
  struct Entry {
    std::string path;
    size_t name_start = 0;  // A lone folder's own path is no part of its files' names.
    std::string fault{};
  };

  void AddPath(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::is_directory(status)) {
      const size_t first = entries_.size();
      AddFolder(path, options_.more_paths.empty() ? (fs::path(path) / "").native().size() : 0);
      std::ranges::sort(std::span(entries_).subspan(first), IsNaturallyBefore, &Entry::path);
    } else if (error) {
      Add({path, 0, "it cannot be read: " + error.message()});
    } else if (fs::path(path).filename().native().starts_with("~$")) {
      return;  // A shell's *.docx matches them.
    } else if (fs::is_regular_file(status) && IsDocumentName(path)) {
      Add({path});
    } else {
      Add({path, 0, Formatted("it is not a {} file", kDocumentKinds)});
    }
  }

  void AddFolder(const fs::path& top, size_t name_start) {
    for (std::vector<fs::path> folders = {top}; !folders.empty();) {
      const fs::path folder = std::move(folders.back());
      folders.pop_back();
      std::error_code error;
      for (fs::directory_iterator at(folder, error), end; !error && at != end;
           at.increment(error)) {
        if (++files_seen_ > kMaxFilesInFolders) {
          Fail(ErrorCode::kLimitExceeded, "{} holds more than the limit of {} files", top.native(),
               kMaxFilesInFolders);
        }
        const fs::path& path = at->path();
        if (IsHiddenName(path.filename())) continue;
        std::error_code ignored;
        // A link to a folder could lead in a circle, and a pipe could wait for ever.
        if (at->is_directory(ignored) && !at->is_symlink(ignored)) {
          folders.push_back(path);
        } else if (IsDocumentName(path) && (at->is_regular_file(ignored) || !at->exists(ignored))) {
          Add({path, name_start});
        } else {
          others_.push_back(path.native().substr(name_start));
        }
      }
      if (error && folder == top && name_start > 0) FailIo("read", top, error.value());
      if (error) Add({folder, name_start, "the folder cannot be read: " + error.message()});
    }
  }

  // A file may be named and also lie in a folder that is.
  void Add(Entry entry) {
    if (options_.more_paths.empty() ||
        added_.insert(fs::path(entry.path).lexically_normal()).second) {
      entries_.push_back(std::move(entry));
    }
  }

  Row Read(const std::string& path) const {
    InputOptions file{.path = path, .max_row_bytes = options_.max_row_bytes, .transcripts = true};
    file.whole = FormatOf(file) != InputFormat::kDocx;
    Row row;
    OpenReader(file)->Next(row);
    // A folder's files may differ in this, and another encoding would garble those in UTF-8.
    const bool is_utf8 = text::IsValidUtf8(row.text) && row.text.find('\0') == std::string::npos;
    if (options_.encoding.empty() || !file.whole || is_utf8) return row;
    file.encoding = options_.encoding;
    OpenReader(file)->Next(row);
    return row;
  }

  InputOptions options_;
  std::vector<std::string> columns_ = {"file", "text"};
  std::vector<Entry> entries_;
  std::unordered_set<std::string> added_;
  std::vector<std::string> others_;
  size_t files_seen_ = 0;
  size_t next_ = 0;
  std::string notice_;  // For the first row's warning.
};

}  // namespace

bool IsNaturallyBefore(std::string_view a, std::string_view b) {
  std::string_view left = a;
  std::string_view right = b;
  while (!left.empty() && !right.empty()) {
    const auto order = TakeSortKey(left) <=> TakeSortKey(right);
    if (std::is_neq(order)) return std::is_lt(order);
  }
  return left.empty() == right.empty() ? a < b : left.empty();
}

std::unique_ptr<Reader> ReadDocuments(const InputOptions& options) {
  return std::make_unique<DocumentsReader>(options);
}

}  // namespace xiyi::rows
