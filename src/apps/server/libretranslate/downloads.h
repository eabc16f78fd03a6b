#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "apps/server/http/quotas.h"
#include "base/mutex.h"

namespace xiyi::server {

// Translated files that wait in memory to be downloaded. Safe from any thread.
//
// No file goes before its time, so a client is refused when it would hold more than stays free.
// One client thus gets half of the room at most, and the next half of the rest.
class Downloads {
 public:
  // It holds its room from before its job until its last download has been copied from it.
  class File {
   public:
    File(Downloads& owner, uint64_t client) : owner_(owner), client_(client) {}
    File(const File&) = delete;
    ~File();

    const std::string& name() const { return name_; }
    const std::string& bytes() const { return bytes_; }

   private:
    friend class Downloads;

    Downloads& owner_;
    const uint64_t client_;
    size_t charged_ = 0;
    std::string name_;
    std::string bytes_;
  };

  // It must outlive its files.
  Downloads(Clock::duration lifetime, http::Quotas& quotas);

  // Takes room for a file of about this size, so that a refusal comes before the model's work.
  // Throws Error(kOverloaded), or Error(kLimitExceeded) for a file that would never fit.
  std::shared_ptr<File> Reserve(uint64_t client, size_t bytes);
  // Returns the token by which it is found, which nobody can guess. Throws as Reserve does.
  std::string Keep(const std::shared_ptr<File>& file, std::string name, std::string bytes);
  // Throws Error(kNotFound).
  std::shared_ptr<const File> Find(std::string_view token) const;

  // Frees the files whose time has passed.
  void RemoveExpired();

  size_t used_bytes() const;

 private:
  struct Kept {
    std::shared_ptr<const File> file;
    Clock::time_point expiry;
  };

  void Resize(File& file, size_t bytes);
  void SetCharge(File& file, size_t charge) XIYI_REQUIRES(room_mutex_);

  const Clock::duration lifetime_;
  http::Quotas& quotas_;
  const size_t capacity_;

  mutable Mutex room_mutex_;
  size_t used_ XIYI_GUARDED_BY(room_mutex_) = 0;
  std::unordered_map<uint64_t, size_t> used_by_client_ XIYI_GUARDED_BY(room_mutex_);

  // Last, since files give their room back as they go.
  mutable Mutex files_mutex_;
  std::unordered_map<std::string, Kept> files_ XIYI_GUARDED_BY(files_mutex_);
  std::deque<std::string> tokens_ XIYI_GUARDED_BY(files_mutex_);  // The oldest first.
};

}  // namespace xiyi::server
