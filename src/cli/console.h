#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// All that a command says on standard output and standard error. Safe from any thread.
namespace xiyi::cli {

// A file with a fault on every row should not bury the terminal.
inline constexpr size_t kMostNotes = 20;

// Valid UTF-8 with control characters made visible, so that users' text cannot drive a terminal.
std::string Printable(std::string_view text);

// Writes to standard output, and throws if that fails.
void Print(std::string_view text);

// One line on standard error, above any progress bar.
void Tell(std::string_view message);
void Warn(std::string_view message);

// Draws a bar if standard error is a terminal, a few times a second at most.
void ShowProgress(std::string_view caption, double fraction);
void HideProgress();

}  // namespace xiyi::cli
