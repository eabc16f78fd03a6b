#include "rows/writer.h"

#include <optional>
#include <utility>

#include "base/error.h"
#include "rows/earlier_runs.h"
#include "rows/layout.h"
#include "rows/names.h"
#include "rows/run_record.h"

namespace xiyi::rows {
namespace {

class RowWriter final : public Writer {
 public:
  explicit RowWriter(const OutputOptions& options)
      : options_(options),
        layout_(MakeLayout(options)),
        file_(options.path == "-" ? "" : options.path, options.on_beside),
        record_(options.settings),
        recording_(!file_.path().empty()) {
    if (!options.resume) {
      file_.Begin();
      SetWriting();
    } else if (file_.path().empty()) {
      Fail(ErrorCode::kInvalidArgument, "--resume needs --output with a regular file");
    } else {
      earlier_.emplace(file_.path(), options_, *layout_);
    }
  }

  ~RowWriter() override {
    try {
      if (refused_ && copying_) {
        file_.Discard();
      } else {
        Flush();
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Finish() is what reports failure.
    }
  }

  void Write(const Row& row, const OrderedJson& added, Outcome outcome) override {
    Start(&row);
    std::string whole;  // Apart, so that an exception cannot leave half a row waiting.
    layout_->AppendInputPart(row, whole);
    layout_->AppendAddedPart(row, added, whole);
    Add(whole, outcome);
  }

  bool AlreadyWritten(const Row& row) override {
    if (writing_) return false;
    Start(&row);
    EarlierRow earlier = earlier_->Read(row);
    if (earlier.settled && earlier.outcome == earlier_->last_outcome()) {
      record_.AddRow(earlier.bytes);
      counts_.Add(earlier.outcome);
      earlier_errors_ += earlier.outcome == Outcome::kAnswered ? 0 : 1;
      return true;
    }
    first_unwritten_ = std::move(earlier);
    if (earlier_->last_outcome() == Outcome::kMissing) {
      ContinueInPlace();
    } else {
      ContinueInCopy();
    }
    return false;
  }

  EarlierRow Recall(const Row& row) override {
    if (!earlier_) return {};
    if (first_unwritten_) return *std::exchange(first_unwritten_, std::nullopt);
    refused_ = true;  // Unless it returns.
    EarlierRow earlier = earlier_->Read(row);
    refused_ = false;
    return earlier;
  }

  void WriteAgain(const EarlierRow& row) override { Add(row.bytes, row.outcome); }

  size_t earlier_errors() const override { return earlier_errors_; }

  void Flush() override {
    if (!writing_) return;
    // The record comes first, so that no row is ever without it.
    if (record_.has_unsaved_checksum()) SaveRecord();
    file_.Append(std::exchange(waiting_, {}));
  }

  bool Finish() override {
    Start(nullptr);
    refused_ = true;
    if (earlier_) earlier_->ReadEnd();
    refused_ = false;
    if (!writing_) ContinueInPlace();
    record_.TakeChecksum();
    Flush();
    return file_.Finish(counts_);
  }

 private:
  // Makes the header and checks an earlier one, the first time.
  void Start(const Row* first) {
    if (std::exchange(started_, true)) return;
    waiting_ = layout_->Header(first);
    record_.AddHeader(waiting_);
    if (earlier_) earlier_->ReadHeader(waiting_);
  }

  void Add(std::string_view row, Outcome outcome) {
    constexpr size_t kMostWaiting = 1 << 16;
    if (recording_) record_.AddRow(row);
    counts_.Add(outcome);
    waiting_ += row;
    if (waiting_.size() >= kMostWaiting) Flush();
  }

  // How much of the resumed file stays. Its header, if it is whole, no longer waits.
  uint64_t TakeKeptSize() {
    record_.resumes_output = earlier_->resumes_output();
    if (!earlier_->has_header()) return 0;
    waiting_.clear();
    return record_.size();
  }

  // Drops a torn last row, which is known by now to be ours.
  void ContinueInPlace() {
    file_.Continue(earlier_->path(), TakeKeptSize());
    SetWriting();
  }

  // A row in the middle is to change, and those after it must outlive an interruption.
  void ContinueInCopy() {
    WrittenBytes kept(earlier_->path());
    uint64_t left = TakeKeptSize();
    file_.BeginBeside();
    copying_ = true;
    SaveRecord();
    while (left > 0) {
      const std::string_view piece = kept.Take(left);
      if (piece.empty()) Fail(ErrorCode::kIo, "{} changed while it was read", options_.path);
      file_.Append(piece);
      left -= piece.size();
    }
    writing_ = true;
  }

  void SetWriting() {
    writing_ = true;
    SaveRecord();
  }

  // Rows matter more than their record.
  void SaveRecord() {
    try {
      if (recording_) record_.Save(file_.written_path());
    } catch (const Error& error) {
      if (std::exchange(warned_, true) || !options_.on_warning) return;
      options_.on_warning(Formatted("--resume may not know this run's settings: {}", error.what()));
    }
  }

  const OutputOptions options_;
  std::unique_ptr<Layout> layout_;
  OutputFile file_;
  RunRecord record_;
  const bool recording_;
  bool warned_ = false;
  bool started_ = false;
  bool writing_ = false;  // False while a resumed file's rows are passed over.
  bool copying_ = false;
  RowCounts counts_;
  size_t earlier_errors_ = 0;
  std::string waiting_;  // Whole rows.

  // These belong to the thread that calls Recall().
  std::optional<EarlierRuns> earlier_;
  std::optional<EarlierRow> first_unwritten_;
  bool refused_ = false;
};

}  // namespace

std::unique_ptr<Writer> OpenWriter(const OutputOptions& options) {
  const std::string extension = fs::path(options.path).extension();
  if (IsSameName(extension, ".xlsx") || IsSameName(extension, ".xls")) {
    throw Error(ErrorCode::kInvalidArgument,
                "cannot write the workbook " + options.path +
                    "; name a .csv file, which Excel opens, and pass --format csv");
  }
  return std::make_unique<RowWriter>(options);
}

}  // namespace xiyi::rows
