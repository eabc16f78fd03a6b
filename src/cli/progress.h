#pragma once

#include <cstddef>
#include <string_view>

// All that the command says on standard error. Safe from any thread.
namespace xiyi::cli {

// A file with a fault on every row should not bury the terminal.
inline constexpr size_t kMostNotes = 20;

// One line, above any progress bar.
void Tell(std::string_view message);

// Draws a bar if standard error is a terminal, a few times a second at most.
void ShowProgress(std::string_view caption, double fraction);
void HideProgress();

}  // namespace xiyi::cli
