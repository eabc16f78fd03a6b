#pragma once

#include <string_view>

#include "apps/server/handlers.h"
#include "apps/server/http/encoding.h"

namespace xiyi::server {

// What LibreTranslate's requests about texts and files have in common. Errors are in its words.
struct LibreRequest {
  // Empty if it was not sent.
  std::string_view Field(std::string_view name) const;
  std::string_view Required(std::string_view name) const;

  // Sets `client`, by a header's key or the field api_key.
  void Authenticate(const HttpCall& call);
  // With the target, and the source unless that is to be detected.
  TranslationOptions Languages(const HttpCall& call) const;

  http::Form fields;
  uint64_t client = 0;
};

std::string_view LibreCodeOf(std::string_view code);

}  // namespace xiyi::server
