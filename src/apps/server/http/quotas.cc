#include "apps/server/http/quotas.h"

#include <malloc.h>

namespace xiyi::http {
namespace {

// A socket's own buffer holds about as much, so it is not counted.
constexpr size_t kSmallBytes = 64 << 10;

}  // namespace

bool Quotas::Unread::Resize(size_t bytes, uint64_t client) {
  const size_t charge = bytes > kSmallBytes ? bytes : 0;
  if (charge == charged_) return true;
  if (charge < charged_) quotas_.NoteFreed(charged_);
  if (charged_ == 0) client_ = client;
  const size_t budget = 16 * quotas_.limits.BacklogBytes();
  const MutexLock lock(quotas_.mutex_);
  size_t& own = quotas_.unread_by_client_[client_];
  const bool fits = charge < charged_ || own + quotas_.unread_ < (own == 0 ? 2 * budget : budget);
  if (fits) {
    own += charge - charged_;
    quotas_.unread_ += charge - std::exchange(charged_, charge);
  }
  if (own == 0) quotas_.unread_by_client_.erase(client_);
  return fits;
}

Quotas::Quotas(const Limits& chosen) : limits(chosen), trimmer_([this] { TrimWhenIdle(); }) {}

Quotas::~Quotas() {
  const MutexLock lock(mutex_);
  ending_ = true;
  changed_.NotifyOne();
}

void Quotas::NoteFreed(size_t bytes) {
  if (bytes <= kSmallBytes) return;
  const MutexLock lock(mutex_);
  if (!std::exchange(trim_at_, Clock::now() + std::chrono::seconds(1))) changed_.NotifyOne();
}

// glibc would otherwise keep what was freed in each thread's arena.
void Quotas::TrimWhenIdle() {
  const MutexLock lock(mutex_);
  while (!ending_) {
    if (!trim_at_) {
      changed_.Wait(mutex_);
    } else if (const Clock::time_point due = *trim_at_; Clock::now() < due) {
      changed_.WaitUntil(mutex_, due);
    } else {
      trim_at_.reset();
      const MutexUnlock unlock(mutex_);
      malloc_trim(0);
    }
  }
}

}  // namespace xiyi::http
