#include "translation/memory.h"

#include <fcntl.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <charconv>
#include <ranges>

#include "base/error.h"
#include "base/json.h"

namespace xiyi::translation {
namespace {

constexpr std::string_view kMemoryHeader = R"({"xiyi_memory":1})";
constexpr size_t kHalfKeyDigits = 16;

// Each line begins with its line end, so one that an interruption cut short spoils no later one.
std::string LineOf(const Memory::Key& key, const std::string& answer) {
  return '\n' + ToJsonLine(OrderedJson::array(
                    {Formatted("{:016x}{:016x}", key.first, key.second), answer}));
}

std::optional<Memory::Key> ParseKey(std::string_view digits) {
  Memory::Key key;
  const auto parse = [&](size_t at, uint64_t& half) {
    const char* const end = &digits[at] + kHalfKeyDigits;
    return std::from_chars(&digits[at], end, half, 16).ptr == end;
  };
  const bool valid = digits.size() == 2 * kHalfKeyDigits && parse(0, key.first) &&
                     parse(kHalfKeyDigits, key.second);
  return valid ? std::optional(key) : std::nullopt;
}

}  // namespace

// Guarded by its memory's mutex.
struct Memory::Claim {
  bool released = false;
  std::vector<std::function<void()>> waiters;
};

Memory::Memory(fs::path path, std::string model)
    : path_(std::move(path)), model_(std::move(model)) {
  const MutexLock lock(mutex_);
  std::error_code ignored;
  if (!path_.empty() && fs::exists(path_, ignored)) Load();
}

void Memory::Load() {
  const std::string lines = ReadFile(path_, SIZE_MAX / 2);
  if (!lines.empty() && !lines.starts_with(kMemoryHeader)) {
    Invalid("{} is not a translation memory that this version of xiyi reads; move it away",
            path_.string());
  }
  for (const auto line : std::views::split(lines, '\n')) {
    // A damaged line costs only its passage, which is asked for again.
    const OrderedJson pair = OrderedJson::parse(
        line.begin(), line.end(),
        [](int depth, auto /*event*/, const OrderedJson& /*value*/) { return depth <= 1; }, false);
    if (!pair.is_array() || pair.size() != 2 || !pair[0].is_string() || !pair[1].is_string()) {
      continue;
    }
    if (const std::optional<Key> key = ParseKey(pair[0].get_ref<const std::string&>())) {
      slots_[*key].entry = Entry{pair[1].get<std::string>()};
    }
  }
}

Memory::Key Memory::KeyOf(std::string_view question) const {
  const uint64_t seed = XXH3_64bits(model_.data(), model_.size());
  const XXH128_hash_t hash = XXH3_128bits_withSeed(question.data(), question.size(), seed);
  return {hash.high64, hash.low64};
}

std::shared_ptr<Memory::Claim> Memory::NewClaim() { return std::make_shared<Claim>(); }

Memory::Found Memory::Find(const Key& key, const std::shared_ptr<Claim>& own) {
  const MutexLock lock(mutex_);
  Slot& slot = slots_[key];
  slot.used = true;
  if (slot.entry) return {&*slot.entry};
  if (slot.claim && !slot.claim->released) return {nullptr, slot.claim};
  slot.claim = own;
  return {};
}

void Memory::Put(const Key& key, Entry entry) {
  const MutexLock lock(mutex_);
  Slot& slot = slots_[key];
  if (slot.entry) return;
  slot = {std::move(entry), nullptr, true};
  if (path_.empty() || slot.entry->fault != Fault::kNone) return;
  if (!file_) {
    file_.emplace(path_, O_WRONLY | O_CREAT | O_APPEND);
    if (file_->Size() == 0) file_->Write(kMemoryHeader);
  }
  file_->Write(LineOf(key, slot.entry->answer));
}

void Memory::Release(Claim& claim) {
  std::vector<std::function<void()>> waiters;
  {
    const MutexLock lock(mutex_);
    claim.released = true;
    waiters.swap(claim.waiters);
  }
  for (const std::function<void()>& waiter : waiters) waiter();
}

void Memory::After(Claim& claim, std::function<void()> then) {
  {
    const MutexLock lock(mutex_);
    if (!claim.released) return claim.waiters.push_back(std::move(then));
  }
  then();
}

void Memory::Prune() {
  const MutexLock lock(mutex_);
  const auto is_stale = [](const auto& slot) { return !slot.second.used; };
  if (std::erase_if(slots_, is_stale) == 0 || path_.empty()) return;
  std::string lines(kMemoryHeader);
  for (const auto& [key, slot] : slots_) {
    if (slot.entry && slot.entry->fault == Fault::kNone) lines += LineOf(key, slot.entry->answer);
  }
  file_.reset();
  AtomicFile replacement(path_);
  std::error_code ignored;
  const fs::file_status earlier = fs::status(path_, ignored);
  if (fs::exists(earlier))
    fs::permissions(replacement.file().path(), earlier.permissions(), ignored);
  replacement.file().Write(lines);
  replacement.Commit();
}

}  // namespace xiyi::translation
