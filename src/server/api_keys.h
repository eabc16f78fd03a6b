#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace xiyi::server {

class ApiKeys {
 public:
  static constexpr std::string_view kRefusal =
      "this server needs an API key, as Authorization: Bearer KEY or X-API-Key: KEY";

  // `file`, unless it is empty, has a key on each line. Throws for a key or a file that is blank,
  // which would otherwise leave the server open by mistake.
  ApiKeys(const std::vector<std::string>& keys, const std::string& file);

  bool required() const { return !digests_.empty(); }

  // From the two headers. With no keys, anyone may.
  bool Admit(std::optional<std::string_view> authorization,
             std::optional<std::string_view> api_key) const;

 private:
  // Digests, so that the time of a comparison tells nothing of a key.
  std::set<std::string> digests_;
};

}  // namespace xiyi::server
