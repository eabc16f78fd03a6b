#include "mailbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace xiyi::python {

Mailbox::Mailbox() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) Fail(ErrorCode::kIo, "cannot open an eventfd: {}", std::strerror(errno));
}

Mailbox::~Mailbox() { close(descriptor_); }

void Mailbox::Post(uint64_t ticket, Content content) {
  const std::scoped_lock lock(mutex_);
  letters_.emplace_back(ticket, std::move(content));
  if (letters_.size() == 1) eventfd_write(descriptor_, 1);
}

std::vector<Mailbox::Letter> Mailbox::Take() {
  const std::scoped_lock lock(mutex_);
  eventfd_t ignored = 0;
  if (!letters_.empty()) eventfd_read(descriptor_, &ignored);
  return std::exchange(letters_, {});
}

}  // namespace xiyi::python
