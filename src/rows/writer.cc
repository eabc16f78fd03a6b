#include "rows/writer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "rows/byte_source.h"
#include "rows/layout.h"
#include "rows/names.h"
#include "rows/output_file.h"

namespace xiyi::rows {
namespace {

// What an earlier run wrote.
class EarlierOutput {
 public:
  enum class Match { kSame, kDifferent, kEnded };

  explicit EarlierOutput(const std::string& path) : bytes_({.path = path}) {}

  uint64_t offset() const { return offset_; }

  bool AtEnd() {
    if (unused_.empty()) unused_ = bytes_.Read();
    return unused_.empty();
  }

  Match Expect(std::string_view expected) {
    while (!expected.empty()) {
      if (AtEnd()) return Match::kEnded;
      const std::string_view piece = Take(expected.size());
      if (!expected.starts_with(piece)) return Match::kDifferent;
      expected.remove_prefix(piece.size());
    }
    return Match::kSame;
  }

  // Appends through the next LF. Returns false if the file ends first.
  bool AppendLine(std::string& out) {
    while (!AtEnd()) {
      const size_t end = unused_.find('\n');
      out += Take(end == std::string_view::npos ? end : end + 1);
      if (end != std::string_view::npos) return true;
    }
    return false;
  }

 private:
  std::string_view Take(size_t most) {
    const std::string_view piece = unused_.substr(0, most);
    unused_.remove_prefix(piece.size());
    offset_ += piece.size();
    return piece;
  }

  ByteSource bytes_;
  std::string_view unused_;
  uint64_t offset_ = 0;
};

class RowWriter final : public Writer {
 public:
  RowWriter(const OutputOptions& options, const std::string& path)
      : path_(path), layout_(MakeLayout(options)), file_(path, options.input_path, options.resume) {
    if (options.resume) earlier_.emplace(path);
  }

  ~RowWriter() override {
    try {
      Flush();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Finish() is what reports failure.
    }
  }

  void Write(const Row& row, const OrderedJson& added) override {
    constexpr size_t kMostWaiting = 1 << 16;
    Start(&row);
    StopResuming();
    std::string whole;  // Apart, so that an exception cannot leave half a row waiting.
    layout_->AppendInputPart(row, whole);
    layout_->AppendAddedPart(row, added, whole);
    waiting_ += whole;
    if (waiting_.size() >= kMostWaiting) Flush();
  }

  bool AlreadyWritten(const Row& row) override {
    if (earlier_) Start(&row);
    if (!earlier_) return false;
    const uint64_t row_start = earlier_->offset();
    std::string part;
    layout_->AppendInputPart(row, part);
    const EarlierOutput::Match match = earlier_->Expect(part);
    if (match == EarlierOutput::Match::kDifferent) RefuseRow(row);
    if (match == EarlierOutput::Match::kEnded || !ReadAddedPart(part)) {
      CutAt(row_start);
      return false;
    }
    const Layout::Outcome outcome = layout_->Inspect(part);
    if (outcome == Layout::Outcome::kForeign) RefuseRow(row);
    if (outcome == Layout::Outcome::kError) ++earlier_errors_;
    ++earlier_rows_;
    return true;
  }

  size_t earlier_errors() const override { return earlier_errors_; }

  void Flush() override { file_.Append(std::exchange(waiting_, {})); }

  void Finish() override {
    Start(nullptr);
    StopResuming();
    Flush();
  }

 private:
  // Writes or checks the header, the first time.
  void Start(const Row* first) {
    if (std::exchange(started_, true)) return;
    std::string header = layout_->Header(first);
    if (earlier_) {
      const EarlierOutput::Match match = earlier_->Expect(header);
      if (match == EarlierOutput::Match::kSame) return;
      if (match == EarlierOutput::Match::kDifferent) Refuse("it has other columns");
      CutAt(0);
    }
    waiting_ = std::move(header);
  }

  bool ReadAddedPart(std::string& part) {
    part.clear();
    for (size_t line_start = 0; earlier_->AppendLine(part); line_start = part.size()) {
      const std::string_view line = std::string_view(part).substr(line_start);
      if (layout_->IsComplete(line, line_start == 0)) return true;
    }
    return false;
  }

  // Drops a torn last row, which is known by now to be ours.
  void CutAt(uint64_t size) {
    earlier_.reset();
    file_.Truncate(size);
  }

  void StopResuming() {
    if (earlier_ && !earlier_->AtEnd()) Refuse("it has more rows than the input");
    earlier_.reset();
  }

  [[noreturn]] void RefuseRow(const Row& row) const {
    Refuse("its row " + std::to_string(earlier_rows_ + 1) + " is not line " +
           std::to_string(row.line) + " of the input");
  }

  [[noreturn]] void Refuse(const std::string& reason) const {
    throw Error(ErrorCode::kInvalidArgument,
                "cannot resume " + path_ + ": " + reason +
                    ", so it comes from another input or other options; choose another --output, "
                    "or leave out --resume to overwrite it");
  }

  std::string path_;
  std::unique_ptr<Layout> layout_;
  OutputFile file_;
  std::optional<EarlierOutput> earlier_;  // Until all its rows have been matched.
  size_t earlier_rows_ = 0;
  size_t earlier_errors_ = 0;
  bool started_ = false;
  std::string waiting_;  // Whole rows.
};

}  // namespace

std::unique_ptr<Writer> OpenWriter(const OutputOptions& options) {
  const std::string extension = fs::path(options.path).extension();
  if (IsSameName(extension, ".xlsx") || IsSameName(extension, ".xls")) {
    throw Error(ErrorCode::kInvalidArgument,
                "cannot write the workbook " + options.path +
                    "; name a .csv file, which Excel opens, and pass --format csv");
  }
  return std::make_unique<RowWriter>(options, options.path == "-" ? "" : options.path);
}

}  // namespace xiyi::rows
