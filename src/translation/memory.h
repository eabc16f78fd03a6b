#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/mutex.h"
#include "translation/answer.h"

namespace xiyi::translation {

// A translation memory: the answer to each passage that has been asked for. Safe from any thread.
//
// Its file is JSON Lines: {"xiyi_memory":1}, and then [KEY, ANSWER] for each complete answer. A key
// is a hash, so the file holds none of the source's text.
class Memory {
 public:
  using Key = std::pair<uint64_t, uint64_t>;

  // One asker's promise to have some passages answered, so that no other asks for them meanwhile.
  struct Claim;

  struct Entry {
    std::string answer;
    Fault fault = Fault::kNone;
  };

  struct Found {
    const Entry* entry = nullptr;  // Valid while the memory lives.
    // Without an entry: the claim that the passage was already under, or null if it is now the
    // caller's to ask for.
    std::shared_ptr<Claim> awaited{};
  };

  // Without a path it keeps nothing on disk. `model` tells one model from another. Throws
  // Error(kIo), or Error(kInvalidArgument) for a file that is not a memory of this format.
  explicit Memory(fs::path path = {}, std::string model = {});

  // `question` is all else that decides an answer.
  Key KeyOf(std::string_view question) const;

  static std::shared_ptr<Claim> NewClaim();
  Found Find(const Key& key, const std::shared_ptr<Claim>& own);
  // Throws Error(kIo).
  void Put(const Key& key, Entry entry);
  // What the claim has left unanswered is then free for others.
  void Release(Claim& claim);
  // Calls `then` once the claim is released, on the thread that releases it or at once.
  void After(Claim& claim, std::function<void()> then);

  // Rewrites the file with only the answers that have been found or put.
  void Prune();

 private:
  struct Slot {
    std::optional<Entry> entry;
    std::shared_ptr<Claim> claim;
    bool used = false;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const noexcept { return key.first; }
  };

  void Load() XIYI_REQUIRES(mutex_);

  const fs::path path_;
  const std::string model_;
  Mutex mutex_;
  std::unordered_map<Key, Slot, KeyHash> slots_ XIYI_GUARDED_BY(mutex_);
  std::optional<File> file_ XIYI_GUARDED_BY(mutex_);
};

}  // namespace xiyi::translation
