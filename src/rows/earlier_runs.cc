#include "rows/earlier_runs.h"

#include <algorithm>

#include "base/error.h"
#include "rows/run_record.h"

namespace xiyi::rows {

EarlierRuns::EarlierRuns(const fs::path& output, const OutputOptions& options, const Layout& layout)
    : output_(output), options_(options), layout_(layout) {
  bool resuming_output = true;
  for (const fs::path& file : FilesBeside(output)) {
    const std::optional<RunRecord> record = RunRecord::Of(file);
    if (!record || !fs::is_regular_file(file)) continue;
    if (!record->DifferencesFrom(options.settings).empty()) continue;
    if (runs_.empty()) resuming_output = record->resumes_output;
    runs_.emplace_back(file, runs_.empty(), true);
  }

  std::optional<RunRecord> record = RunRecord::Of(output);
  if (record && !record->Describes(output)) record.reset();
  const std::string differences = record ? record->DifferencesFrom(options.settings) : "";
  if (!differences.empty() && runs_.empty()) {
    Refuse(output, "it was made with other settings: " + differences);
  }
  if (record ? differences.empty() : resuming_output) {
    runs_.emplace_back(output, resuming_output, record.has_value());
  }
}

void EarlierRuns::ReadHeader(std::string_view header) {
  for (auto run = runs_.begin(); run != runs_.end();) {
    const WrittenBytes::Match match = run->bytes.Expect(header);
    run->has_header = match == WrittenBytes::Match::kSame;
    run->ended = !run->has_header;
    run = match == WrittenBytes::Match::kDifferent
              ? DropOrRefuse(run, "it has other columns, so it comes from another input or task")
              : std::next(run);
  }
}

EarlierRow EarlierRuns::Read(const Row& row) {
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

void EarlierRuns::ReadEnd() {
  for (Run& run : runs_) {
    if (run.required && !run.ended && !run.bytes.AtEnd()) {
      Refuse(run.path, "it has more rows than the input");
    }
  }
}

std::string EarlierRuns::ReadRow(Run& run, const Row& row, std::string_view input_part,
                                 std::string& added) {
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

EarlierRuns::Runs::iterator EarlierRuns::DropOrRefuse(Runs::iterator run, std::string_view reason) {
  // A later run of another input is not the one that is meant, if there is another to resume.
  const bool gives_way = rows_ == 0 && run == runs_.begin() && runs_.size() > 1;
  if (run->required && !gives_way) Refuse(run->path, reason);
  run = runs_.erase(run);
  runs_.front().required = true;
  return run;
}

void EarlierRuns::Refuse(const fs::path& file, std::string_view reason) const {
  Fail(ErrorCode::kInvalidArgument,
       "cannot resume {}: {}; choose another --output, or leave out --resume to replace {}",
       file.string(), reason, file == output_ ? "it" : output_.string());
}

}  // namespace xiyi::rows
