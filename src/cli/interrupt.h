#pragma once

namespace xiyi::cli {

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
