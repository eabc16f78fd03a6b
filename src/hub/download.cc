#include "hub/download.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/format.h"
#include "hub/sha256.h"

namespace xiyi::hub {
namespace {

struct Mismatch {
  std::string cause;
};

class PartialFile final : public Receiver {
 public:
  PartialFile(const fs::path& path, const PinnedFile& wanted, const ProgressCallback& progress)
      : file_(path, O_WRONLY | O_CREAT | O_APPEND),
        size_(file_.Size()),
        wanted_(wanted),
        progress_(progress),
        step_("downloading " + wanted.name) {}

  uint64_t Size() const override { return size_; }
  bool ExpectsMore() const override { return size_ < wanted_.size; }

  void Restart(std::optional<uint64_t> announced_size) override {
    if (announced_size && *announced_size != wanted_.size) throw WrongSize(*announced_size);
    Clear();
  }

  void Append(std::string_view bytes) override {
    if (size_ + bytes.size() > wanted_.size) {
      throw Mismatch{Formatted("it is longer than the expected {} bytes", wanted_.size)};
    }
    file_.Write(bytes);
    size_ += bytes.size();
  }

  void Tick() override {
    if (progress_ && ExpectsMore()) progress_(step_, size_, wanted_.size);
  }

  void Clear() {
    if (size_ > 0) file_.Truncate(0);
    size_ = 0;
  }

  void Finish() const {
    if (size_ != wanted_.size) throw WrongSize(size_);
    const std::string hash = HashOfFile(file_.path(), wanted_);
    if (!wanted_.hash().empty() && hash != wanted_.hash()) {
      throw Mismatch{Formatted("its {} is {}, not {}",
                               wanted_.sha256.empty() ? "git hash" : "SHA-256", hash,
                               wanted_.hash())};
    }
    file_.Sync();
    if (progress_) progress_(step_, size_, size_);
  }

 private:
  Mismatch WrongSize(uint64_t size) const {
    return {Formatted("it has {} bytes, not {}", size, wanted_.size)};
  }

  File file_;
  uint64_t size_;
  const PinnedFile& wanted_;
  const ProgressCallback& progress_;
  std::string step_;
};

}  // namespace

void Download(const Server& server, std::string_view target, const PinnedFile& file,
              const fs::path& destination, const ProgressCallback& progress) {
  CreateDirectories(destination.parent_path());
  // Not plain ".incomplete", which the Python clients may be writing.
  const fs::path path = fs::path(destination) += ".xiyi.incomplete";
  PartialFile partial(path, file, progress);
  std::error_code error;
  for (bool resumed = partial.Size() > 0;; resumed = false) {
    try {
      if (partial.ExpectsMore()) Get(server, target, partial);
      partial.Finish();
      break;
    } catch (const Mismatch& mismatch) {
      if (!resumed) {
        fs::remove(path, error);
        FailDownload(server, target, "the server sent the wrong file: " + mismatch.cause);
      }
      partial.Clear();  // The fault may lie in what an earlier run left.
    }
  }
  fs::rename(path, destination, error);
  if (error) FailIo("write", destination, error.value());
}

}  // namespace xiyi::hub
