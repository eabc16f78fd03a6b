#include "apps/cli/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <initializer_list>
#include <string>
#include <tuple>

#include "apps/cli/console.h"

namespace xiyi::cli {
namespace {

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
