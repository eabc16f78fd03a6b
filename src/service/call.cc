#include "service/call.h"

#include "base/format.h"

namespace xiyi::service {

Texts::Texts(std::vector<std::optional<std::string>> owned) {
  shared_->owned = std::move(owned);
  for (const std::optional<std::string>& text : shared_->owned) Add(text);
}

Texts::Texts(std::string owned) { Add(shared_->owned.emplace_back(std::move(owned))); }

Texts Texts::Borrow(std::string_view text) {
  Texts texts;
  texts.Add(text);
  return texts;
}

Texts Texts::Borrow(std::span<const std::string> texts) {
  Texts borrowed;
  for (const std::string& text : texts) borrowed.Add(text);
  return borrowed;
}

void Texts::Add(std::optional<std::string_view> text) {
  shared_->views.push_back(text);
  shared_->bytes += text ? text->size() : 0;
}

std::string QueueIsFull(size_t places) {
  return Formatted(
      "the queue of {} texts is full (queue_capacity, or a server's --max-queue); try again later",
      places);
}

}  // namespace xiyi::service
