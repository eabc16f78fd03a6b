#pragma once

#include <string_view>

namespace xiyi::cli {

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
