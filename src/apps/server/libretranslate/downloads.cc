#include "apps/server/libretranslate/downloads.h"

#include <openssl/rand.h>

#include <array>
#include <vector>

#include "base/error.h"

namespace xiyi::server {
namespace {

constexpr size_t kBodiesOfDownloads = 8;
// A small file counts as such a share of the room.
constexpr size_t kMostDownloads = 8192;

std::string NewToken() {
  std::array<uint64_t, 2> random{};
  if (RAND_bytes(reinterpret_cast<unsigned char*>(random.data()), sizeof random) != 1) {
    Fail(ErrorCode::kInternal, "OpenSSL has no random numbers");
  }
  return Formatted("{:016x}{:016x}", random[0], random[1]);
}

double InSeconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

}  // namespace

Downloads::File::~File() {
  owner_.quotas_.NoteFreed(bytes_.size());
  const MutexLock lock(owner_.room_mutex_);
  owner_.SetCharge(*this, 0);
}

Downloads::Downloads(Clock::duration lifetime, http::Quotas& quotas)
    : lifetime_(lifetime),
      quotas_(quotas),
      capacity_(kBodiesOfDownloads * quotas.limits.max_body_bytes) {}

std::shared_ptr<Downloads::File> Downloads::Reserve(uint64_t client, size_t bytes) {
  auto file = std::make_shared<File>(*this, client);
  Resize(*file, bytes);
  return file;
}

std::string Downloads::Keep(const std::shared_ptr<File>& file, std::string name,
                            std::string bytes) {
  Resize(*file, bytes.size());
  bytes.shrink_to_fit();
  file->name_ = std::move(name);
  file->bytes_ = std::move(bytes);
  std::string token = NewToken();
  const MutexLock lock(files_mutex_);
  tokens_.push_back(token);
  files_[token] = {file, Clock::now() + lifetime_};
  return token;
}

std::shared_ptr<const Downloads::File> Downloads::Find(std::string_view token) const {
  const MutexLock lock(files_mutex_);
  const auto found = files_.find(std::string(token));
  if (found != files_.end() && Clock::now() < found->second.expiry) return found->second.file;
  Fail(ErrorCode::kNotFound,
       "there is no such file; one is kept for {:g} seconds (--keep-files), and only by the server "
       "that made it",
       InSeconds(lifetime_));
}

void Downloads::RemoveExpired() {
  // They are freed after the lock, for which an event loop may be waiting.
  std::vector<std::shared_ptr<const File>> expired;
  const MutexLock lock(files_mutex_);
  for (; !tokens_.empty(); tokens_.pop_front()) {
    Kept& kept = files_[tokens_.front()];
    if (Clock::now() < kept.expiry) break;
    expired.push_back(std::move(kept.file));
    files_.erase(tokens_.front());
  }
}

size_t Downloads::used_bytes() const {
  const MutexLock lock(room_mutex_);
  return used_;
}

void Downloads::Resize(File& file, size_t bytes) {
  if (bytes > capacity_ / 2) {
    Fail(ErrorCode::kLimitExceeded, "the translated file is longer than {} times --max-body-bytes",
         kBodiesOfDownloads / 2);
  }
  const size_t charge = std::max(bytes, (capacity_ + kMostDownloads - 1) / kMostDownloads);
  const MutexLock lock(room_mutex_);
  if (charge > file.charged_ &&
      used_by_client_[file.client_] + used_ + 2 * (charge - file.charged_) > capacity_) {
    Fail(ErrorCode::kOverloaded,
         "too many translated files are being kept, each for {:g} seconds; try again later, or use "
         "/v1/translate/file, which keeps none",
         InSeconds(lifetime_));
  }
  SetCharge(file, charge);
}

void Downloads::SetCharge(File& file, size_t charge) {
  size_t& own = used_by_client_[file.client_];
  own += charge - file.charged_;
  used_ += charge - std::exchange(file.charged_, charge);
  if (own == 0) used_by_client_.erase(file.client_);
}

}  // namespace xiyi::server
