#pragma once

#include <mutex>
#include <string>
#include <string_view>

namespace xiyi::http {

// Server-sent events on their way from any thread to a connection. Their maker never waits.
class EventQueue {
 public:
  // It overflows when an event finds more than `limit` bytes that have not been taken.
  explicit EventQueue(size_t limit) : limit_(limit) {}

  // `data` is one line. Returns whether the connection must be told.
  bool Add(std::string_view data);
  // Adds the last, unless there was no other, and returns whether there was. Later ones are lost.
  bool End(std::string_view data);

  std::string Take();
  bool overflowed() const;

 private:
  void Append(std::string_view data);

  const size_t limit_;
  mutable std::mutex mutex_;
  std::string bytes_;
  bool begun_ = false;
  bool ended_ = false;
  bool overflowed_ = false;
};

}  // namespace xiyi::http
