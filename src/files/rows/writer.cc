#include "files/rows/writer.h"

#include <algorithm>
#include <list>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "files/rows/layout.h"
#include "files/rows/output_file.h"
#include "files/rows/run_record.h"

namespace xiyi::rows {
namespace {

// The rows that runs with these settings left in an output and beside it, read in step with the
// input. The latest run is the one that is resumed. The others supply the rows that it lacks, for
// as long as they agree with it. Refusals are Error(kInvalidArgument).
class EarlierRuns {
 public:
  // Borrows `options` and `layout`. Refuses if there are rows, but only of other settings.
  EarlierRuns(const fs::path& output, const OutputOptions& options, const Layout& layout)
      : output_(output), options_(options), layout_(layout) {
    bool resuming_output = true;
    for (const fs::path& file : FilesBeside(output)) {
      const std::optional<RunRecord> record = RunRecord::Of(file);
      if (!record || !fs::is_regular_file(file)) continue;
      if (!record->DifferencesFrom(options.settings, options.former_settings).empty()) continue;
      if (runs_.empty()) resuming_output = record->resumes_output;
      runs_.emplace_back(file, runs_.empty(), true);
    }

    std::optional<RunRecord> record = RunRecord::Of(output);
    if (record && !record->Describes(output)) record.reset();
    const std::string differences =
        record ? record->DifferencesFrom(options.settings, options.former_settings) : "";
    if (!differences.empty() && runs_.empty()) {
      Refuse(output, "it was made with other settings: " + differences);
    }
    if (record ? differences.empty() : resuming_output) {
      runs_.emplace_back(output, resuming_output, record.has_value());
    }
  }

  // Call it first, and once.
  void ReadHeader(std::string_view header) {
    for (auto run = runs_.begin(); run != runs_.end();) {
      const WrittenBytes::Match match = run->bytes.Expect(header);
      run->has_header = match == WrittenBytes::Match::kSame;
      run->ended = !run->has_header;
      run = match == WrittenBytes::Match::kDifferent
                ? DropOrRefuse(run, "it has other columns, so it comes from another input or task")
                : std::next(run);
    }
  }

  // The best that any run made of the input's next row.
  EarlierRow Read(const Row& row) {
    EarlierRow best;
    if (std::ranges::all_of(runs_, &Run::ended)) {
      runs_.front().last = Outcome::kMissing;
      return best;
    }
    layout_.AppendInputPart(row, best.bytes);
    std::string best_added;
    for (auto run = runs_.begin(); run != runs_.end();) {
      std::string added;
      if (const std::string reason = ReadRow(*run, row, best.bytes, added); !reason.empty()) {
        run = DropOrRefuse(run, reason);
      } else if (!run->required && run->last == Outcome::kAnswered &&
                 best.outcome == Outcome::kAnswered && added != best_added) {
        run = runs_.erase(run);  // Something that no setting shows has changed between the two.
      } else {
        if (run->last > best.outcome) {
          best.outcome = run->last;
          best_added = std::move(added);
        }
        ++run;
      }
    }
    ++rows_;
    best.bytes += best_added;
    best.settled = best.outcome == Outcome::kAnswered ||
                   (best.outcome != Outcome::kMissing && !row.error.empty());
    return best;
  }

  // Refuses if the input has ended before the rows.
  void ReadEnd() {
    for (Run& run : runs_) {
      if (run.required && !run.ended && !run.bytes.AtEnd()) {
        Refuse(run.path, "it has more rows than the input");
      }
    }
  }

  // The file of the run that is resumed, and what it held for the last row read.
  const fs::path& path() const { return runs_.front().path; }
  Outcome last_outcome() const { return runs_.front().last; }
  // Whether its header is whole.
  bool has_header() const { return runs_.front().has_header; }
  // Whether the output's own rows must be those of this input.
  bool resumes_output() const { return runs_.back().path == output_ && runs_.back().required; }

 private:
  struct Run {
    Run(const fs::path& file, bool is_required, bool is_recorded)
        : path(file), bytes(file), required(is_required), recorded(is_recorded) {}

    fs::path path;
    WrittenBytes bytes;
    bool required;  // If it holds something else, that is a refusal.
    bool recorded;
    bool has_header = false;
    bool ended = false;
    Outcome last = Outcome::kMissing;
  };
  using Runs = std::list<Run>;

  // Returns why the run is not of this input or these settings, or nothing.
  std::string ReadRow(Run& run, const Row& row, std::string_view input_part, std::string& added) {
    const auto foreign = [&] {
      return Formatted(
          "its row {} is not line {} of the input, so it comes from another input or other options",
          rows_ + 1, row.line);
    };
    run.last = Outcome::kMissing;
    if (run.ended) return {};
    if (run.bytes.Expect(input_part) == WrittenBytes::Match::kDifferent) return foreign();
    for (size_t start = 0;; start = added.size()) {
      run.ended = !run.bytes.AppendLine(added);
      if (run.ended) return {};  // What there is of a last row was torn, and counts for nothing.
      if (layout_.IsComplete(std::string_view(added).substr(start), start == 0)) break;
    }
    const OrderedJson parsed = layout_.ParseAddedPart(added);
    if (parsed.is_null()) return foreign();
    run.last = OutcomeOfWritten(parsed);
    if (run.recorded) return {};
    const std::string mismatch = options_.find_mismatch ? options_.find_mismatch(parsed) : "";
    if (!mismatch.empty()) return Formatted("its row {} {}", rows_ + 1, mismatch);
    if (rows_ == 0 && options_.on_warning) {
      options_.on_warning(Formatted(
          "{} has no record of its settings, so only its rows are checked against this command",
          run.path.string()));
    }
    return {};
  }

  Runs::iterator DropOrRefuse(Runs::iterator run, std::string_view reason) {
    // A later run of another input is not the one that is meant, if there is another to resume.
    const bool gives_way = rows_ == 0 && run == runs_.begin() && runs_.size() > 1;
    if (run->required && !gives_way) Refuse(run->path, reason);
    run = runs_.erase(run);
    runs_.front().required = true;
    return run;
  }

  [[noreturn]] void Refuse(const fs::path& file, std::string_view reason) const {
    Invalid("cannot resume {}: {}; choose another --output, or leave out --resume to replace {}",
            file.string(), reason, file == output_ ? "it" : output_.string());
  }

  fs::path output_;
  const OutputOptions& options_;
  const Layout& layout_;
  Runs runs_;  // The latest first. Never empty.
  size_t rows_ = 0;
};

// With the optional columns among the added ones, unless the latest run's table ends before them.
OutputOptions WithChosenColumns(OutputOptions options) {
  if (options.optional_columns.empty()) return options;
  std::error_code ignored;
  const fs::path output = fs::weakly_canonical(options.path, ignored);
  for (const fs::path& file : {FilesBeside(output)[0], output}) {
    if (!options.resume || !fs::is_regular_file(file, ignored)) continue;
    const std::vector<std::string> header = HeaderOfTable(file);
    if (header.empty()) continue;
    if (header.back() == options.added_columns.back()) return options;
    break;
  }
  std::ranges::copy(options.optional_columns, std::back_inserter(options.added_columns));
  return options;
}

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
      Invalid("--resume needs --output with a regular file");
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
    } catch (...) {  // NOLINT(bugprone-empty-catch): Finish() is what reports failure.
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
  return std::make_unique<RowWriter>(WithChosenColumns(options));
}

}  // namespace xiyi::rows
