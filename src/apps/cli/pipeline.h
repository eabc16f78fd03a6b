#pragma once

#include <deque>
#include <functional>
#include <future>

#include "apps/cli/console.h"
#include "base/format.h"
#include "base/mutex.h"
#include "files/rows/writer.h"
#include "service/analysis.h"
#include "service/translation.h"

// Rows on their way from a reader, through a service, to an output.
namespace xiyi::cli {

// For each worker: enough short rows to fill its next batch while one runs.
inline constexpr size_t kRowsInFlight = 128;

// Both wait their turn in a full queue, without blocking the caller.
inline std::future<Outcome> Submit(service::AnalysisService& analyzer, std::string text,
                                   service::BoundTask task) {
  auto [done, future] = service::Promise<Outcome>();
  analyzer.Submit(
      {service::Texts(std::move(text)), std::move(task)},
      [set = std::move(done)](service::Analyses all) { set(std::move(all.outcomes[0])); });
  return std::move(future);
}
inline std::future<Translation> Submit(service::TranslationService& translator, std::string text,
                                       TranslationOptions options) {
  auto [done, future] = service::Promise<Translation>();
  translator.Submit(
      {service::Texts(std::move(text)), std::move(options)},
      [set = std::move(done)](service::Translations all) { set(std::move(all.each[0])); });
  return std::move(future);
}

inline std::future<Outcome> FailedOutcome(const Error& error) {
  return std::async(std::launch::deferred, [error] { return Outcome{{}, error}; });
}

// Streams rows to an output in order. An answer is written as soon as it is ready, even while the
// reader waits on a pipe. An Answer has a member `std::optional<Error> error`.
template <typename Answer>
class Pipeline {
 public:
  struct Stages {
    size_t in_flight = kRowsInFlight;
    bool show_progress = false;
    std::function<std::future<Answer>(const std::string& text)> start{};
    // Either a file of rows and what an answer adds to its row, or else `print`.
    std::unique_ptr<rows::Writer> writer{};
    std::function<OrderedJson(const rows::Row&, const Answer&)> render{};
    std::function<void(const rows::Row&, const Answer&)> print{};
    // In place of `start`, for what needs more of a row than its text.
    std::function<std::future<Answer>(const rows::Row&)> start_row{};
  };

  explicit Pipeline(Stages stages) : stages_(std::move(stages)) {}

  // Returns whether the output holds every row, and none has an error.
  bool Run(rows::Reader& reader) {
    has_sheets_ = !reader.sheets().empty();
    // If reading fails, this future's destructor first lets the rows before the fault be written.
    std::future<size_t> errors = std::async(std::launch::async, [this] { return WriteRows(); });
    ReadRows(reader);
    const bool clean = errors.get() == 0;
    if (!stages_.writer) return clean;
    const size_t earlier = stages_.writer->earlier_errors();
    if (earlier > 0) {
      Tell(Formatted("rows of the input that could not be read before, and still cannot: {}",
                     earlier));
    }
    const Uninterrupted whole_output;
    return stages_.writer->Finish() && clean && earlier == 0;
  }

 private:
  struct Pending {
    rows::Row row;
    double fraction_read = 0;
    rows::EarlierRow earlier;
    std::future<Answer> answer;  // Unless that is settled, or the row has an error.
  };

  // However one thread leaves, the other must not wait for it.
  struct CloseOnExit {
    ~CloseOnExit() {
      HideProgress();
      const MutexLock lock(pipeline.mutex_);
      pipeline.closed_ = true;
      pipeline.changed_.NotifyAll();
    }
    Pipeline& pipeline;
  };

  void ReadRows(rows::Reader& reader) {
    const CloseOnExit closer{*this};
    rows::Writer* writer = stages_.writer.get();
    rows::Row row;
    bool more = reader.Next(row);
    while (more && writer != nullptr && writer->AlreadyWritten(row)) more = reader.Next(row);
    for (; more && AwaitRoom(); more = reader.Next(row)) {
      Pending next{std::exchange(row, {}), reader.FractionRead().value_or(0), {}, {}};
      if (writer != nullptr) next.earlier = writer->Recall(next.row);
      if (next.row.error.empty() && !next.earlier.settled)
        next.answer = stages_.start ? stages_.start(next.row.text) : stages_.start_row(next.row);
      const MutexLock lock(mutex_);
      bytes_ += read_ahead_.emplace_back(std::move(next)).row.text.size();
      changed_.NotifyAll();
    }
  }

  // Returns how many failed.
  size_t WriteRows() {
    const CloseOnExit closer{*this};
    AwaitFront();  // The rate leaves out the time of passing over resumed rows.
    const Clock::time_point start = Clock::now();
    RowMessages messages;
    size_t errors = 0;
    for (size_t count = 1; Pending* next = AwaitFront(); Pop(), ++count) {
      const rows::Row& row = next->row;
      Answer answer = next->answer.valid() ? next->answer.get() : Answer();
      if (!row.error.empty()) answer.error = Error(ErrorCode::kInvalidArgument, row.error);
      // Among documents a row is a file, and has no line.
      const size_t line = row.source.empty() || has_sheets_ ? row.line : 0;
      messages.AddWarning(line, row.warning, row.source);
      if (answer.error) messages.Add(line, answer.error->what(), row.source);
      if (answer.error) ++errors;
      if (stages_.show_progress) {
        const std::chrono::duration<double> time = Clock::now() - start;
        const double rate = static_cast<double>(count) / time.count();
        ShowProgress(Formatted("{} rows, {:.0f} a second", count, rate), next->fraction_read);
      }
      Write(*next, answer);
    }
    if (messages.count() > RowMessages::kMostTold) {
      Tell(Formatted("in all, {} rows failed and {} had warnings", errors,
                     messages.count() - errors));
    }
    return errors;
  }

  void Write(const Pending& next, const Answer& answer) const {
    const Uninterrupted whole_row;
    if (!stages_.writer) return stages_.print(next.row, answer);
    const rows::Outcome outcome = rows::OutcomeOf(answer.error);
    if (next.earlier.settled || next.earlier.outcome > outcome) {
      stages_.writer->WriteAgain(next.earlier);
    } else {
      stages_.writer->Write(next.row, stages_.render(next.row, answer), outcome);
    }
    stages_.writer->Flush();
  }

  // False if the writing has ended.
  bool AwaitRoom() {
    // Long documents fill batches by themselves, so few need be held at once.
    constexpr size_t kMeanBytes = 8 << 10;
    const size_t most = stages_.in_flight;
    const MutexLock lock(mutex_);
    while (!closed_ && (read_ahead_.size() >= most || bytes_ >= most * kMeanBytes))
      changed_.Wait(mutex_);
    return !closed_;
  }

  // Null after the last row. It takes room until it is popped.
  Pending* AwaitFront() {
    const MutexLock lock(mutex_);
    while (!closed_ && read_ahead_.empty()) changed_.Wait(mutex_);
    return read_ahead_.empty() ? nullptr : &read_ahead_.front();
  }

  void Pop() {
    const MutexLock lock(mutex_);
    bytes_ -= read_ahead_.front().row.text.size();
    read_ahead_.pop_front();
    changed_.NotifyAll();
  }

  const Stages stages_;
  bool has_sheets_ = false;
  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<Pending> read_ahead_ XIYI_GUARDED_BY(mutex_);
  size_t bytes_ XIYI_GUARDED_BY(mutex_) = 0;
  bool closed_ XIYI_GUARDED_BY(mutex_) = false;
};

}  // namespace xiyi::cli
