#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// All that a command says on standard output and standard error, and how a signal ends it. Safe
// from any thread, but for SetExitMessage() and Uninterrupted.
namespace xiyi::cli {

// Valid UTF-8 with control characters made visible, so that users' text cannot drive a terminal.
std::string Printable(std::string_view text);

// Writes to standard output, and throws if that fails.
void Print(std::string_view text);

// One line on standard error, above any progress bar.
void Tell(std::string_view message);
void Warn(std::string_view message);

// Counts messages about rows, and tells only the first few, so that a file with a fault on every
// row does not bury the terminal. For one thread.
class RowMessages {
 public:
  static constexpr size_t kMostTold = 20;

  // `line` is 0 for a text that has none.
  void Add(size_t line, std::string_view message, std::string_view file = {});
  // The same for a row's warning. What it says of a workbook's other sheets is told without a line.
  void AddWarning(size_t line, std::string_view warning, std::string_view file = {});
  size_t count() const { return count_; }

 private:
  size_t count_ = 0;
};

// Lets a warning about unread sheets mention --all-sheets, which not every command has.
void OfferAllSheets();

// Draws a bar if standard error is a terminal, a few times a second at most.
void ShowProgress(std::string_view caption, double fraction);
void HideProgress();

// One line for standard error when the run ends, by a signal too. An empty one takes it back.
void SetExitMessage(std::string_view message);
void TellExitMessage();

// While one lives, a first Ctrl-C, SIGTERM or hang-up waits for its end, so that no row is torn.
// One at a time.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();

  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
};

}  // namespace xiyi::cli
