#include "cli/progress.h"

#include <unistd.h>

#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <mutex>
#include <utility>

#include "cli/pretty.h"

namespace xiyi::cli {
namespace {

std::mutex screen_mutex;
bool bar_shown = false;
std::chrono::steady_clock::time_point last_drawn;

void EraseBar() {
  if (std::exchange(bar_shown, false)) std::cerr << "\r\x1b[K";
}

}  // namespace

void Tell(std::string_view message) {
  const std::scoped_lock lock(screen_mutex);
  EraseBar();
  std::cerr << "xiyi: " + Printable(message) + "\n";
}

void ShowProgress(std::string_view caption, double fraction) {
  namespace option = indicators::option;
  constexpr size_t kSteps = 1000;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const std::scoped_lock lock(screen_mutex);
  const auto now = std::chrono::steady_clock::now();
  if (!terminal || now - last_drawn < std::chrono::milliseconds(100)) return;
  last_drawn = now;
  EraseBar();
  bar_shown = true;
  indicators::ProgressBar bar(option::BarWidth{24}, option::MaxProgress{kSteps},
                              option::ShowPercentage{true},
                              option::PostfixText{std::string(caption)}, option::Stream{std::cerr});
  // A full bar would end its line, and could not be erased.
  bar.set_progress(std::min(static_cast<size_t>(fraction * kSteps), kSteps - 1));
}

void HideProgress() {
  const std::scoped_lock lock(screen_mutex);
  EraseBar();
}

}  // namespace xiyi::cli
