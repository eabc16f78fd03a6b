#include "apps/cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <deque>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <tuple>
#include <utility>

#include "base/call_context.h"
#include "base/file.h"
#include "base/format.h"
#include "base/mutex.h"
#include "base/text/unicode.h"
#include "files/rows/xlsx/sheet.h"

namespace xiyi::cli {
namespace {

std::atomic<bool> offers_all_sheets = false;

Mutex screen_mutex;
bool bar_shown XIYI_GUARDED_BY(screen_mutex) = false;
Clock::time_point last_drawn XIYI_GUARDED_BY(screen_mutex);

void EraseBar() XIYI_REQUIRES(screen_mutex) {
  if (std::exchange(bar_shown, false)) std::cerr << "\r\x1b[K";
}

constexpr int kFree = 0;
constexpr int kBusy = -1;
// One of those, or the signal that has come.
std::atomic<int> state = kFree;

std::atomic<const std::string*> exit_message = nullptr;

void Die(int signal) {
  TellExitMessage();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void OnSignal(int signal) {
  if (state.exchange(signal) != kBusy) Die(signal);
}

void Enter(int next) {
  if (const int previous = state.exchange(next); previous > 0) Die(previous);
}

void HandleSignals() {
  [[maybe_unused]] static const bool installed = [] {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      if (std::signal(signal, OnSignal) == SIG_IGN) std::signal(signal, SIG_IGN);  // As by nohup.
    }
    return true;
  }();
}

}  // namespace

std::string Printable(std::string_view text) {
  constexpr char32_t kControlPictures = 0x2400;
  std::string out;
  for (size_t at = 0; at < text.size();) {
    auto [code, size, valid] = text::Decode(text, at);
    const bool carriage_return_of_line = text.substr(at, 2) == "\r\n";
    at += size;
    if (carriage_return_of_line) continue;
    if (code < ' ' && code != '\n' && code != '\t') code += kControlPictures;
    if (code >= 0x7F && code < 0xA0) code = text::kReplacementCharacter;
    text::AppendUtf8(code, out);
  }
  return out;
}

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    FailIo("write", "standard output", errno);
  }
}

void Tell(std::string_view message) {
  const MutexLock lock(screen_mutex);
  EraseBar();
  std::cerr << "xiyi: " + Printable(message) + "\n";
}

void Warn(std::string_view message) { Tell("warning: " + std::string(message)); }

void RowMessages::Add(size_t line, std::string_view message, std::string_view file) {
  if (++count_ > kMostTold) return;
  if (line == 0) return Tell(Formatted("{}{}{}", file, file.empty() ? "" : ": ", message));
  Tell(Formatted("{}{}line {}: {}", file, file.empty() ? "" : ", ", line, message));
}

void RowMessages::AddWarning(size_t line, std::string_view warning, std::string_view file) {
  for (;;) {
    const std::string_view notice = rows::xlsx::SheetNoticeIn(warning);
    if (notice.empty()) break;
    const bool advises = notice.find("pass --sheet") != std::string_view::npos;
    // With all sheets, `file` is only the first row's sheet.
    Add(0,
        Formatted("warning: {}{}", notice, advises && offers_all_sheets ? ", or --all-sheets" : ""),
        advises ? file : "");
    warning.remove_prefix(std::min(warning.size(), notice.size() + std::string_view("; ").size()));
  }
  if (!warning.empty()) Add(line, Formatted("warning: {}", warning), file);
}

void OfferAllSheets() { offers_all_sheets = true; }

void ShowProgress(std::string_view caption, double fraction) {
  namespace option = indicators::option;
  constexpr size_t kSteps = 1000;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const MutexLock lock(screen_mutex);
  const auto now = Clock::now();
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
  const MutexLock lock(screen_mutex);
  EraseBar();
}

void SetExitMessage(std::string_view message) {
  static std::deque<std::string> messages;  // A signal's handler may be reading an earlier one.
  HandleSignals();
  exit_message =
      message.empty() ? nullptr : &messages.emplace_back("xiyi: " + Printable(message) + "\n");
}

void TellExitMessage() {
  if (const std::string* message = exit_message.exchange(nullptr)) {
    std::ignore = write(STDERR_FILENO, message->data(), message->size());
  }
}

Uninterrupted::Uninterrupted() {
  HandleSignals();
  Enter(kBusy);
}

Uninterrupted::~Uninterrupted() { Enter(kFree); }

}  // namespace xiyi::cli
