#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "xiyi/error.h"

namespace xiyi::python {

// Where workers leave outcomes for Python, so that they never need the GIL. Python waits on the
// descriptor, and so Ctrl-C and event loops work as they do for any file.
class Mailbox {
 public:
  // type, start and end in code points, confidence, parent
  using Found = std::vector<std::tuple<std::string, size_t, size_t, float, int>>;
  // A translation is its JSON.
  using Content = std::variant<Found, std::string, Error>;
  using Letter = std::pair<uint64_t, Content>;

  Mailbox();
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // Readable while there are letters.
  int descriptor() const { return descriptor_; }

  void Post(uint64_t ticket, Content content);
  std::vector<Letter> Take();

 private:
  const int descriptor_;
  std::mutex mutex_;
  std::vector<Letter> letters_;
};

}  // namespace xiyi::python
