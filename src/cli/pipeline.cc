#include "cli/pipeline.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/format.h"
#include "cli/interrupt.h"
#include "cli/progress.h"

namespace xiyi::cli {
namespace {

// Long documents fill batches by themselves, so few need be held at once.
constexpr size_t kMeanBytesInFlight = 8 << 10;

struct Pending {
  rows::Row row;
  std::optional<double> fraction;
  rows::EarlierRow earlier;
  std::future<OrderedJson> answer;  // Unless that is settled, or the row has an error.
};

// From the reading thread to the writing one. A row takes room until it is written.
class Conveyor {
 public:
  explicit Conveyor(size_t capacity) : capacity_(capacity) {}

  // False if it has been closed.
  bool AwaitRoom() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return closed_ || (rows_.size() < capacity_ && bytes_ < capacity_ * kMeanBytesInFlight);
    });
    return !closed_;
  }

  void Push(Pending pending) {
    Change([&] { bytes_ += rows_.emplace_back(std::move(pending)).row.text.size(); });
  }

  // Null once it is closed and empty.
  Pending* AwaitFront() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !rows_.empty(); });
    return rows_.empty() ? nullptr : &rows_.front();
  }

  void Pop() {
    Change([&] {
      bytes_ -= rows_.front().row.text.size();
      rows_.pop_front();
    });
  }

  void Close() {
    Change([&] { closed_ = true; });
  }

 private:
  void Change(const auto& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Pending> rows_;
  size_t bytes_ = 0;
  bool closed_ = false;
};

// However a thread leaves, the other must not wait for it.
struct CloseOnExit {
  Conveyor& conveyor;
  ~CloseOnExit() { conveyor.Close(); }
};

class Reporter {
 public:
  explicit Reporter(bool show_progress) : show_progress_(show_progress) {}
  ~Reporter() { HideProgress(); }

  size_t errors() const { return errors_; }

  void Report(const Pending& pending, const OrderedJson& answer) {
    if (!pending.row.warning.empty()) Note(pending.row, "warning: " + pending.row.warning);
    if (answer.contains("error")) {
      ++errors_;
      Note(pending.row, answer["error"].get<std::string>());
    }
    ++rows_;
    if (!show_progress_) return;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    ShowProgress(
        Formatted("{} rows, {:.0f} a second", rows_, static_cast<double>(rows_) / elapsed.count()),
        pending.fraction.value_or(0));
  }

  void Summarize() const {
    if (notes_ <= kMostNotes) return;
    Tell(Formatted("in all, {} rows failed and {} had warnings", errors_, notes_ - errors_));
  }

 private:
  void Note(const rows::Row& row, const std::string& note) {
    if (++notes_ > kMostNotes) return;
    Tell(row.line > 0 ? Formatted("line {}: {}", row.line, note) : note);
  }

  const bool show_progress_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  size_t rows_ = 0;
  size_t errors_ = 0;
  size_t notes_ = 0;
};

size_t WriteAnswers(Conveyor& conveyor, rows::Writer& writer, bool show_progress) {
  const CloseOnExit closer{conveyor};
  Reporter reporter(show_progress);
  for (; Pending* pending = conveyor.AwaitFront(); conveyor.Pop()) {
    OrderedJson answer = OrderedJson::object();
    if (pending->answer.valid()) {
      answer = pending->answer.get();
    } else if (!pending->row.error.empty()) {
      answer["error"] = pending->row.error;
    }
    reporter.Report(*pending, answer);
    const Uninterrupted whole_row;
    if (pending->earlier.settled || pending->earlier.outcome > rows::OutcomeOf(answer)) {
      writer.WriteAgain(pending->earlier);
    } else {
      writer.Write(pending->row, answer);
    }
    writer.Flush();
  }
  reporter.Summarize();
  return reporter.errors();
}

}  // namespace

bool AnswerRows(rows::Reader& reader, rows::Writer& writer, const StartAnswer& start,
                size_t in_flight, bool show_progress) {
  rows::Row row;
  bool more = reader.Next(row);
  while (more && writer.AlreadyWritten(row)) more = reader.Next(row);

  Conveyor conveyor(in_flight);
  // If reading fails, this future's end first lets the rows before the fault be written.
  std::future<size_t> errors =
      std::async(std::launch::async, [&] { return WriteAnswers(conveyor, writer, show_progress); });
  {
    const CloseOnExit closer{conveyor};
    for (; more && conveyor.AwaitRoom(); more = reader.Next(row)) {
      rows::EarlierRow earlier = writer.Recall(row);
      std::future<OrderedJson> answer;
      if (row.error.empty() && !earlier.settled) answer = start(row.text);
      conveyor.Push(
          {std::exchange(row, {}), reader.FractionRead(), std::move(earlier), std::move(answer)});
    }
  }
  const size_t count = errors.get();
  if (writer.earlier_errors() > 0) {
    Tell(Formatted("rows of the input that could not be read before, and still cannot: {}",
                   writer.earlier_errors()));
  }
  const Uninterrupted whole_output;
  return writer.Finish() && count + writer.earlier_errors() == 0;
}

}  // namespace xiyi::cli
