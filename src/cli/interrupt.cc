#include "cli/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace xiyi::cli {
namespace {

constexpr int kFree = 0;
constexpr int kBusy = -1;
// One of those, or the signal that has come.
std::atomic<int> state = kFree;

void Die(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void OnSignal(int signal) {
  if (state.exchange(signal) != kBusy) Die(signal);
}

void Enter(int next) {
  if (const int previous = state.exchange(next); previous > 0) Die(previous);
}

}  // namespace

Uninterrupted::Uninterrupted() {
  [[maybe_unused]] static const bool installed = [] {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      if (std::signal(signal, OnSignal) == SIG_IGN) std::signal(signal, SIG_IGN);  // As by nohup.
    }
    return true;
  }();
  Enter(kBusy);
}

Uninterrupted::~Uninterrupted() { Enter(kFree); }

}  // namespace xiyi::cli
