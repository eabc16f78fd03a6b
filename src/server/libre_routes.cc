// LibreTranslate's routes.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/json_string.h"
#include "http/form.h"
#include "server/call_fields.h"
#include "server/translation_handlers.h"
#include "server/translation_service.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;
using kserve::Refuse;

struct LibreCall {
  std::string_view Field(std::string_view name) const {
    const auto found = fields.find(name);
    return found != fields.end() ? std::string_view(found->second) : std::string_view();
  }

  std::string_view Required(std::string_view name) const {
    if (Field(name).empty()) Refuse(400, "Invalid request: missing {} parameter", name);
    return Field(name);
  }

  http::Form fields;
  std::vector<std::optional<std::string>> texts;
  bool many = false;
};

// As in LibreTranslate, a field that it does not know is ignored.
void ReadMember(std::string_view key, json::Value value, LibreCall& call) {
  if (key == "q" && !IsString(value)) {
    call.many = true;
    call.texts = ReadTexts(value, "q, if it is no string,");
  } else if (key == "alternatives" && !IsString(value)) {
    call.fields["alternatives"] = std::to_string(Whole(value, key, INT32_MIN, INT32_MAX));
  } else if (key == "q" || key == "source" || key == "target" || key == "format" ||
             key == "alternatives" || key == "api_key") {
    call.fields[std::string(key)] = json::String(value, key);
  }
}

LibreCall ReadLibreCall(const HttpCall& http_call) {
  http::Exchange& exchange = *http_call.exchange;
  std::string body = std::exchange(exchange.request.body, {});
  const std::string_view type = exchange.request.Header("content-type").value_or("");
  LibreCall call;
  if (http::MediaType(type) == "application/json") {
    json::ReadObject(body, body.size(), "the request", [&](json::Object object) {
      json::ForEachMember(object,
                          [&](auto key, json::Value value) { ReadMember(key, value, call); });
    });
  } else {
    // Of two fields with one name the query's counts, as in LibreTranslate.
    call.fields = http::ReadForm("", exchange.request.query);
    call.fields.merge(http::ReadForm(type, body));
  }
  if (exchange.request.unproven &&
      !http_call.services.keys.Admit(std::nullopt, call.Field("api_key"))) {
    // Its clients tell the two apart by these very words.
    Refuse(403, "{}",
           call.Field("api_key").empty() ? "Please contact the server operator to obtain an API key"
                                         : "Invalid API key");
  }
  exchange.unproven_memory.Release();

  if (!call.many) call.texts.emplace_back(call.Required("q"));
  if (call.texts.empty()) Refuse(400, "Invalid request: missing q parameter");
  if (!std::ranges::all_of(call.texts, [](const auto& text) { return text.has_value(); })) {
    Refuse(400, "Invalid request: each item of q must be a string");
  }
  return call;
}

std::string_view LibreCodeOf(std::string_view code) { return code == "zh" ? "zh-Hans" : code; }

std::string OwnCodeOf(std::string_view given, const std::vector<Language>& languages) {
  std::string code = http::InLowerCase(given);
  if (code == "zh-hans") code = "zh";
  if (code == "zt") code = "zh-hant";
  if (code == "pb" || code == "pt-br") code = "pt";
  for (const Language& language : languages) {
    if (http::InLowerCase(language.code) == code) return language.code;
  }
  Refuse(400, "{} is not supported", given.substr(0, 100));
}

Markup MarkupOf(std::string_view format) {
  if (format.empty() || format == "text") return Markup::kText;
  if (format == "html") return Markup::kHtml;
  Refuse(400, "{} format is not supported", format.substr(0, 100));
}

bool WantsAlternatives(std::string_view number) {
  if (number.empty()) return false;
  int64_t count = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), count);
  if (error != std::errc() || end != number.end()) {
    Refuse(400, "Invalid request: alternatives parameter is not a number");
  }
  return count > 0;
}

// Nothing recognised is English at 0.
std::string Detected(std::string_view code, float confidence) {
  return Formatted(R"({{"confidence":{:.1f},"language":"{}"}})",
                   code.empty() ? 0 : std::round(100 * confidence),
                   code.empty() ? "en" : LibreCodeOf(code));
}

}  // namespace

// Its clients know 400, 403, 429 and 500, beside what any server says of a route.
http::Response LibreRefusal(int status, std::string_view message) {
  if (status == 401) status = 403;
  if (status == 408 || status == 413 || status == 501) status = 400;
  if (status == 503) status = 429;
  return http::ErrorResponse(std::min(status, 500), message);
}

void LibreTranslate(const HttpCall& call) {
  LibreCall asked = ReadLibreCall(call);
  TranslationService& service = TranslationOf(call);
  const std::vector<Language> languages = service.engine().Languages();
  const std::string_view source = asked.Required("source");
  const bool detects = http::InLowerCase(source) == "auto";
  const bool alternatives = WantsAlternatives(asked.Field("alternatives"));
  TranslationJob job{std::move(asked.texts),
                     {.target = OwnCodeOf(asked.Required("target"), languages),
                      .source = detects ? "" : OwnCodeOf(source, languages),
                      .markup = MarkupOf(asked.Field("format"))}};
  job.options.deadline = ArmDeadline(call, std::nullopt);
  job.options.cancelled = Abandonment(call);
  job.all_or_nothing = true;

  const auto texts = std::make_shared<std::vector<std::string>>(job.texts.size());
  const auto sources = std::make_shared<std::vector<std::string>>(job.texts.size());
  const auto faults = std::make_shared<std::vector<std::optional<Error>>>(job.texts.size());
  job.on_answer = [=](size_t index, const auto& /*text*/, const Translation& translation) {
    (*faults)[index] = translation.error;
    (*texts)[index] = JsonString(translation.text);
    (*sources)[index] = Detected(translation.source, translation.source_confidence);
  };
  job.done = [=, many = asked.many, exchange = call.exchange](const std::optional<Error>& error) {
    if (error) return RespondWith(kserve::Failure(*error), *exchange);
    const auto each = [many](const std::vector<std::string>& items) {
      return many ? JsonArray(items) : items.front();
    };
    std::string body = R"({"translatedText":)" + each(*texts);
    if (detects) body += R"(,"detectedLanguage":)" + each(*sources);
    if (alternatives) {
      body += R"(,"alternatives":)" + each(std::vector<std::string>(texts->size(), "[]"));
    }
    for (size_t i = 0; const std::optional<Error>& fault : *faults) {
      const std::string which = many ? Formatted("q[{}]: ", i++) : "";
      if (!fault) continue;
      const std::string message = Formatted("Cannot translate text: {}{}", which, fault->what());
      return RespondInTime(*exchange, {500, body + R"(,"error":)" + JsonString(message) + "}"});
    }
    RespondInTime(*exchange, {200, body + "}"});
  };
  service.Submit(std::move(job));
}

void LibreDetect(const HttpCall& call) {
  const LibreCall asked = ReadLibreCall(call);
  TranslationOf(call);
  std::string all;
  for (const auto& text : asked.texts) all.append(text.value_or("")).append("\n");
  std::vector<std::string> items;
  for (const DetectedLanguage& language : DetectLanguage(all)) {
    items.push_back(Detected(language.code, language.confidence));
  }
  if (items.empty()) items.push_back(Detected("", 0));
  call.exchange->Respond({200, JsonArray(items)});
}

void LibreLanguages(const HttpCall& call) {
  std::vector<std::string> codes;
  std::vector<std::string> names;
  for (const Language& language : TranslationOf(call).engine().Languages()) {
    codes.push_back(JsonString(LibreCodeOf(language.code)));
    names.push_back(JsonString(language.english_name));
    if (language.code != "pt") continue;
    codes.push_back(JsonString("pt-BR"));
    names.push_back(JsonString("Portuguese (Brazil)"));
  }
  const std::string targets = JsonArray(codes);
  std::vector<std::string> items(codes.size());
  for (size_t i = 0; i < codes.size(); ++i) {
    items[i] = Formatted(R"({{"code":{},"name":{},"targets":{}}})", codes[i], names[i], targets);
  }
  call.exchange->Respond({200, JsonArray(items)});
}

void LibreSettings(const HttpCall& call) {
  TranslationOf(call);
  call.exchange->Respond(
      {200, Formatted(R"({{"apiKeys":{0},"keyRequired":{0},"charLimit":-1,"frontendTimeout":500,)"
                      R"("suggestions":false,"filesTranslation":false,"supportedFilesFormat":[],)"
                      R"("language":{{"source":{{"code":"auto","name":"Auto Detect"}},)"
                      R"("target":{{"code":"en","name":"English"}}}}}})",
                      call.services.keys.required())});
}

// Clients know the protocol by this title.
void LibreSpec(const HttpCall& call) {
  TranslationOf(call);
  call.exchange->Respond(
      {200, R"({"openapi":"3.1.0","info":{"title":"LibreTranslate","version":"1.9.6",)"
            R"("description":"LibreTranslate's routes, as xiyi serves them."},"paths":{)"
            R"("/translate":{"$ref":"openapi.json#/paths/~1translate"},)"
            R"("/detect":{"$ref":"openapi.json#/paths/~1detect"},)"
            R"("/languages":{"$ref":"openapi.json#/paths/~1languages"}}})"});
}

}  // namespace xiyi::server
