#include "server/api_keys.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "hub/sha256.h"
#include "text/bom.h"
#include "text/unicode.h"

namespace xiyi::server {

ApiKeys::ApiKeys(const std::vector<std::string>& keys, const std::string& file) {
  constexpr size_t kMaxFileBytes = 16 << 20;
  if (!file.empty()) {
    const std::string content = ReadFile(file, kMaxFileBytes);
    if (content.find('\0') != std::string::npos) {
      Fail(ErrorCode::kInvalidArgument, "{} is not UTF-8 text", file);
    }
    for (const auto line : std::views::split(text::WithoutBom(content), '\n')) {
      const std::string_view key = text::Trim(std::string_view(line.begin(), line.end()));
      if (!key.empty() && !key.starts_with('#')) digests_.insert(hub::Sha256(key));
    }
    if (digests_.empty()) Fail(ErrorCode::kInvalidArgument, "{} holds no API key", file);
  }
  for (const std::string& key : keys) {
    if (text::Trim(key).empty()) {
      Fail(ErrorCode::kInvalidArgument,
           "an API key is blank; give one, or for an open server unset XIYI_API_KEY and leave out "
           "--api-key");
    }
    digests_.insert(hub::Sha256(text::Trim(key)));
  }
}

bool ApiKeys::Admit(std::optional<std::string_view> authorization,
                    std::optional<std::string_view> api_key) const {
  constexpr std::string_view kScheme = "bearer ";
  const auto known = [this](std::string_view key) {
    return digests_.contains(hub::Sha256(text::Trim(key)));
  };
  if (digests_.empty() || (api_key && known(*api_key))) return true;
  return authorization && authorization->size() > kScheme.size() &&
         std::ranges::equal(authorization->substr(0, kScheme.size()), kScheme,
                            [](unsigned char given, char c) { return std::tolower(given) == c; }) &&
         known(authorization->substr(kScheme.size()));
}

}  // namespace xiyi::server
