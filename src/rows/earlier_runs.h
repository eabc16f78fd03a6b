#pragma once

#include <list>
#include <string>
#include <string_view>

#include "rows/layout.h"
#include "rows/written_rows.h"

namespace xiyi::rows {

// The rows that runs with these settings left in an output and beside it, read in step with the
// input. The latest run is the one that is resumed. The others supply the rows that it lacks, for
// as long as they agree with it. Refusals are Error(kInvalidArgument).
class EarlierRuns {
 public:
  // Borrows `options` and `layout`. Refuses if there are rows, but only of other settings.
  EarlierRuns(const fs::path& output, const OutputOptions& options, const Layout& layout);

  // Call it first, and once.
  void ReadHeader(std::string_view header);
  // The best that any run made of the input's next row.
  EarlierRow Read(const Row& row);
  // Refuses if the input has ended before the rows.
  void ReadEnd();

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
  std::string ReadRow(Run& run, const Row& row, std::string_view input_part, std::string& added);
  Runs::iterator DropOrRefuse(Runs::iterator run, std::string_view reason);
  [[noreturn]] void Refuse(const fs::path& file, std::string_view reason) const;

  fs::path output_;
  const OutputOptions& options_;
  const Layout& layout_;
  Runs runs_;  // The latest first. Never empty.
  size_t rows_ = 0;
};

}  // namespace xiyi::rows
