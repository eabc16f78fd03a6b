#include "models/hub/environment.h"

#include <pwd.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"

namespace xiyi::hub {
namespace {

const char* OfflineVariable() {
  return Variable({"HF_HUB_OFFLINE"}).empty() ? "TRANSFORMERS_OFFLINE" : "HF_HUB_OFFLINE";
}

}  // namespace

std::string Variable(VariableNames names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return Trimmed(value);
  }
  return {};
}

bool FlagVariable(VariableNames names) {
  const std::string value = Variable(names);
  return std::ranges::any_of(std::array{"1", "true", "yes", "on"}, [&](const char* word) {
    return strcasecmp(value.c_str(), word) == 0;
  });
}

fs::path PathVariable(VariableNames names) {
  std::string value = Variable(names);
  if (value == "~" || value.starts_with("~/")) return HomeFolder() += value.substr(1);
  return value;
}

std::string AsEndpoint(std::string_view text) {
  std::string url = Trimmed(text);
  while (url.ends_with('/')) url.pop_back();
  return url.empty() || url.find("://") != std::string::npos ? url : "https://" + url;
}

std::string EndpointVariable(VariableNames names, std::string_view fallback) {
  const std::string url = AsEndpoint(Variable(names));
  return url.empty() ? std::string(fallback) : url;
}

std::chrono::milliseconds SecondsVariable(VariableNames names, std::chrono::milliseconds fallback) {
  const std::string value = Variable(names);
  int seconds = 0;
  std::from_chars(value.data(), value.data() + value.size(), seconds);
  return seconds > 0 ? std::chrono::seconds(seconds) : fallback;
}

fs::path HomeFolder() {
  if (std::string home = Variable({"HOME"}); !home.empty()) return home;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 1 << 14> buffer;
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) Fail(ErrorCode::kIo, "there is no folder to keep models in: set HOME");
  return found->pw_dir;
}

std::string CertificateFile() {
  std::string file = Variable({"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"});
  for (const char* system :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (file.empty() && access(system, R_OK) == 0) file = system;
  }
  return file;
}

bool IsOffline() { return FlagVariable({OfflineVariable()}); }

void RequireOnline(std::string_view need) {
  if (!IsOffline()) return;
  Fail(ErrorCode::kNetwork,
       "{}, and {} forbids downloads. Unset it, or pass a folder that holds the model with "
       "--model DIR",
       need, OfflineVariable());
}

std::string Trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

}  // namespace xiyi::hub
