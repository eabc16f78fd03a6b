#include "apps/server/libretranslate/request.h"

namespace xiyi::server {
namespace {

std::string OwnCodeOf(std::string_view given, const std::vector<Language>& languages) {
  std::string code = http::InLowerCase(given);
  if (code == "zh-hans") code = "zh";
  if (code == "zt") code = "zh-hant";
  if (code == "pb" || code == "pt-br") code = "pt";
  for (const Language& language : languages) {
    if (http::InLowerCase(language.code) == code) return language.code;
  }
  Invalid("{} is not supported", given.substr(0, 100));
}

}  // namespace

std::string_view LibreRequest::Field(std::string_view name) const {
  const auto found = fields.find(name);
  return found != fields.end() ? std::string_view(found->second) : std::string_view();
}

std::string_view LibreRequest::Required(std::string_view name) const {
  if (Field(name).empty()) Invalid("Invalid request: missing {} parameter", name);
  return Field(name);
}

void LibreRequest::Authenticate(const HttpCall& call) {
  const http::Request& request = call.exchange->request;
  const std::optional<uint64_t> known =
      request.unauthenticated
          ? call.services.access.Authenticate(request.peer, std::nullopt, Field("api_key"))
          : request.client;
  if (!known) {
    // Its clients tell the two apart by these very words.
    Fail(ErrorCode::kForbidden, "{}",
         Field("api_key").empty() ? "Please contact the server operator to obtain an API key"
                                  : "Invalid API key");
  }
  client = *known;
  call.exchange->unauthenticated_memory.Release();
}

TranslationOptions LibreRequest::Languages(const HttpCall& call) const {
  const std::vector<Language> languages = call.Translator().Languages();
  const std::string_view source = Required("source");
  return {.target = OwnCodeOf(Required("target"), languages),
          .source = http::InLowerCase(source) == "auto" ? "" : OwnCodeOf(source, languages)};
}

std::string_view LibreCodeOf(std::string_view code) { return code == "zh" ? "zh-Hans" : code; }

}  // namespace xiyi::server
