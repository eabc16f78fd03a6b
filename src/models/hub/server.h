#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "models/hub/http.h"
#include "models/hub/sha256.h"
#include "xiyi/progress.h"

// Requests to a hub or its mirror.
namespace xiyi::hub {

struct Server {
  std::string endpoint;  // Without a trailing slash.
  std::string token{};   // Sent to the endpoint's own scheme, host and port alone.
  // What error messages tell the user to set.
  std::string_view endpoint_variable;
  std::string_view token_variable;

  bool may_have_token = true;
  RetryPolicy retry_policy{};   // Attempts that make progress are not counted.
  ProgressCallback progress{};  // Told of a wait that the server asks for.
};

// Gives `server` the token if its endpoint is at one of the hub's own `origins`, or is a mirror
// that the user has named in XIYI_SEND_TOKEN_TO.
void SetToken(Server& server, std::string token, std::initializer_list<std::string_view> origins);

// Gets a path and query under the endpoint, whose answer is small enough to hold in memory.
std::string GetText(const Server& server, std::string_view target, size_t max_size);

// Throws Error(kNetwork) with the URL, the cause and the ways out.
[[noreturn]] void FailDownload(const Server& server, std::string_view target,
                               std::string_view cause);

// Fetches `target` and, once it matches `file`, moves it to `destination` in one step. After a
// failure or a crash, the next call resumes from the partial file beside `destination`. That has a
// fixed name, so hold a FileLock meanwhile. An exception from `progress` cancels and is rethrown.
void Download(const Server& server, std::string_view target, const PinnedFile& file,
              const std::filesystem::path& destination, const ProgressCallback& progress);

}  // namespace xiyi::hub
