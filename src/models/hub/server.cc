#include "models/hub/server.h"

#include <fcntl.h>

#include <algorithm>
#include <ranges>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "models/hub/environment.h"

namespace xiyi::hub {
namespace {

constexpr const char* kMirrorsVariable = "XIYI_SEND_TOKEN_TO";

// Receives a response body. An exception from any method stops the request and reaches its caller.
class Receiver {
 public:
  virtual ~Receiver() = default;

  // The bytes held so far. A request asks for those that follow.
  virtual uint64_t Size() const = 0;
  // The server is sending the body from its start: drop what is held.
  virtual void Restart(std::optional<uint64_t> announced_size) = 0;
  virtual void Append(std::string_view bytes) = 0;
  // Without a Content-Length, a dropped connection looks like the end of the body.
  virtual bool ExpectsMore() const { return false; }
  // Called about once a second or more often, whether or not bytes arrive.
  virtual void Tick() {}
};

std::string RefusalCause(long status, const Server& server) {
  if (!server.may_have_token && (status == 401 || status == 403 || status == 404)) {
    return Formatted(
        "the server has no such model, revision or file, or shows it only to those with a token. "
        "{} goes to this mirror only if you set {}={}",
        server.token_variable, kMirrorsVariable, Url(server.endpoint).Origin());
  }
  switch (status) {
    case 401:
      return server.token.empty()
                 ? Formatted("the server wants a token in {}", server.token_variable)
                 : Formatted("the server rejected the token; renew or remove {} or the saved login",
                             server.token_variable);
    case 403:
      return Formatted("access is forbidden; check {} and any proxy or firewall",
                       server.token_variable);
    case 404:
      return "the server has no such model, revision or file";
    case 407:
      return "the proxy wants a valid user name and password";
    case 408:
      return "the server timed out";
    case 429:
      return "the server is limiting requests; try again later";
    default:
      return status >= 500 ? "the server failed; try again later"
                           : "the server gave an unexpected answer";
  }
}

// Sets `reached` if any body comes, as opposed to a redirect to a host that cannot be reached.
std::optional<HttpFailure> Attempt(const Server& server, std::string_view target,
                                   Receiver& receiver, bool& reached) {
  bool began = false;
  std::optional<Transfer> transfer;
  const auto receive = [&](std::string_view bytes) {
    if (!std::exchange(began, true) && transfer->Status() == 200) {
      receiver.Restart(transfer->AnnouncedSize());
    }
    reached = true;
    receiver.Append(bytes);
  };
  transfer.emplace(Transfer::Request{.url = server.endpoint + std::string(target),
                                     .token = server.token,
                                     .first_byte = receiver.Size(),
                                     .follows_redirects = true,
                                     .on_bytes = receive,
                                     .on_tick = [&] { receiver.Tick(); }},
                   server.retry_policy);
  std::optional<HttpFailure> failure = transfer->Perform();
  if (transfer->Status() == 416 && receiver.Size() > 0) return std::nullopt;
  if (failure || !receiver.ExpectsMore()) return failure;
  return HttpFailure{"the answer ended early", HttpFailure::Kind::kTransient};
}

// The server may ask for minutes, which a user must be able to see and to cancel.
void WaitAsAsked(const Server& server, std::chrono::seconds wait) {
  for (std::chrono::seconds done{0}; done <= wait; ++done) {
    if (done.count() > 0) std::this_thread::sleep_for(std::chrono::seconds(1));
    if (!server.progress) continue;
    server.progress(Formatted("waiting {} seconds, as the server asks", wait.count()), done.count(),
                    wait.count());
  }
}

// Gets `target`, a path and query under the endpoint, retrying and resuming after failures that may
// pass. Returns also if the server has nothing beyond what `receiver` holds.
void Get(const Server& server, std::string_view target, Receiver& receiver) {
  bool reached = false;
  uint64_t furthest = receiver.Size();
  int attempts_without_progress = 0;
  while (const std::optional<HttpFailure> failure = Attempt(server, target, receiver, reached)) {
    attempts_without_progress = receiver.Size() > furthest ? 0 : attempts_without_progress + 1;
    furthest = std::max(furthest, receiver.Size());
    // At first contact, silence or no connection means no network, which should fail quickly.
    const auto pause =
        failure->RetryDelay(attempts_without_progress, server.retry_policy,
                            reached ? HttpFailure::Kind::kStalled : HttpFailure::Kind::kTransient);
    if (!pause) {
      FailDownload(
          server, target,
          failure->status == 0
              ? failure->cause
              : Formatted("{} ({})", RefusalCause(failure->status, server), failure->cause));
    }
    if (failure->wait.count() > 0) WaitAsAsked(server, failure->wait);
    std::this_thread::sleep_for(*pause - failure->wait);
  }
}

// An endpoint may be written https://user:password@host.
std::string WithoutPassword(std::string endpoint) {
  const size_t start = endpoint.find("://") + 3;
  const size_t at = endpoint.rfind('@');
  if (at != std::string::npos && at >= start) endpoint.erase(start, at + 1 - start);
  return endpoint;
}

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

void SetToken(Server& server, std::string token, std::initializer_list<std::string_view> origins) {
  const std::string origin = Url(server.endpoint).Origin();
  server.may_have_token = std::ranges::count(origins, origin) > 0;
  const std::string mirrors = Variable({kMirrorsVariable});
  for (const auto mirror : std::views::split(mirrors, ',')) {
    const Url url(AsEndpoint({mirror.begin(), mirror.end()}));
    server.may_have_token |= url.IsHttp() && url.Origin() == origin;
  }
  if (!server.may_have_token) return;
  CheckToken(token, Formatted("the token ({} or the saved login)", server.token_variable));
  server.token = std::move(token);
}

std::string GetText(const Server& server, std::string_view target, size_t max_size) {
  struct TooLong {};
  struct Text final : Receiver {
    // Never resumed, since the answer may differ from one request to the next.
    uint64_t Size() const override { return 0; }
    void Restart(std::optional<uint64_t> /*announced_size*/) override { text.clear(); }
    void Append(std::string_view bytes) override {
      if (text.size() + bytes.size() > limit) throw TooLong();
      text += bytes;
    }

    std::string text;
    size_t limit = 0;
  } receiver;
  receiver.limit = max_size;
  try {
    Get(server, target, receiver);
  } catch (const TooLong&) {
    FailDownload(server, target, Formatted("the answer is longer than {} bytes", max_size));
  }
  return std::move(receiver.text);
}

void FailDownload(const Server& server, std::string_view target, std::string_view cause) {
  Fail(ErrorCode::kNetwork,
       "cannot download {}{}: {}. Set {} to a mirror, or pass a folder that holds the model with "
       "--model DIR",
       WithoutPassword(server.endpoint), target, cause, server.endpoint_variable);
}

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
      partial.Clear();  // The part that an earlier run left may be corrupt.
    }
  }
  fs::rename(path, destination, error);
  if (error) FailIo("write", destination, error.value());
}

}  // namespace xiyi::hub
