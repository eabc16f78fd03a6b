// LibreTranslate's routes for texts, and those that describe the server.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "apps/server/libretranslate/request.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;

struct LibreCall : LibreRequest {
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
  std::string body = http_call.TakeBody();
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
  call.Authenticate(http_call);

  if (!call.many) call.texts.emplace_back(call.Required("q"));
  if (call.texts.empty()) Invalid("Invalid request: missing q parameter");
  if (!std::ranges::all_of(call.texts, [](const auto& text) { return text.has_value(); })) {
    Invalid("Invalid request: each item of q must be a string");
  }
  return call;
}

Markup MarkupOf(std::string_view format) {
  if (format.empty() || format == "text") return Markup::kText;
  if (format == "html") return Markup::kHtml;
  Invalid("{} format is not supported", format.substr(0, 100));
}

bool WantsAlternatives(std::string_view number) {
  if (number.empty()) return false;
  int64_t count = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), count);
  if (error != std::errc() || end != number.end()) {
    Invalid("Invalid request: alternatives parameter is not a number");
  }
  return count > 0;
}

// Nothing recognised is English at 0.
OrderedJson Detected(std::string_view code, double confidence) {
  return {{"confidence", code.empty() ? 0 : std::round(100 * confidence)},
          {"language", code.empty() ? "en" : LibreCodeOf(code)}};
}

http::Response LibreResponse(const std::vector<Translation>& made, bool many, bool detects,
                             bool alternatives) {
  OrderedJson body;
  const auto add = [&](const char* key, OrderedJson value) {
    (many ? body[key].emplace_back() : body[key]) = std::move(value);
  };
  for (const Translation& one : made) {
    add("translatedText", one.text);
    if (detects) add("detectedLanguage", Detected(one.source, one.source_confidence));
    if (alternatives) add("alternatives", OrderedJson::array());
  }
  for (size_t i = 0; i < made.size(); ++i) {
    const std::optional<Error>& error = made[i].error;
    if (!error) continue;
    const std::string which = many ? Formatted("q[{}]: ", i) : "";
    body["error"] = Formatted("Cannot translate text: {}{}", which, error->what());
    return {500, ToJsonLine(body)};
  }
  return {200, ToJsonLine(body)};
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
  service::TranslationCall job{service::Texts(std::move(asked.texts)), asked.Languages(call)};
  const bool detects = job.options.source.empty();
  const bool alternatives = WantsAlternatives(asked.Field("alternatives"));
  job.options.markup = MarkupOf(asked.Field("format"));
  job.caller = call.Attach(job.options);
  job.caller.client = asked.client;
  job.all_or_nothing = true;
  call.Translator().Submit(std::move(job), [=, many = asked.many](service::Translations made) {
    if (made.error) return call.Send(*made.error);
    const size_t cost = WritingCost(made);
    call.SendWritten(cost, [=, each = std::move(made.each)] {
      return LibreResponse(each, many, detects, alternatives);
    });
  });
}

void LibreDetect(const HttpCall& call) {
  const LibreCall asked = ReadLibreCall(call);
  call.Translator();
  std::string all;
  for (const auto& text : asked.texts) all.append(text.value_or("")).append("\n");
  OrderedJson items;
  for (const DetectedLanguage& language : DetectLanguage(all)) {
    items.push_back(Detected(language.code, language.confidence));
  }
  if (items.empty()) items.push_back(Detected("", 0));
  call.Send(items);
}

void LibreLanguages(const HttpCall& call) {
  OrderedJson items;
  OrderedJson targets;
  const auto add = [&](std::string_view code, std::string_view name) {
    items.push_back({{"code", code}, {"name", name}});
    targets.push_back(code);
  };
  for (const Language& language : call.Translator().Languages()) {
    add(LibreCodeOf(language.code), language.english_name);
    if (language.code == "pt") add("pt-BR", "Portuguese (Brazil)");
  }
  for (OrderedJson& item : items) item["targets"] = targets;
  call.Send(items);
}

void LibreSettings(const HttpCall& call) {
  call.Translator();
  OrderedJson extensions;
  for (const service::FileFormat& format : service::FileFormats()) {
    for (const std::string& extension : format.extensions) extensions.push_back(extension);
  }
  call.exchange->Respond(
      {200, Formatted(R"({{"apiKeys":{0},"keyRequired":{0},"charLimit":-1,"frontendTimeout":500,)"
                      R"("suggestions":false,"filesTranslation":true,"supportedFilesFormat":{1},)"
                      R"("language":{{"source":{{"code":"auto","name":"Auto Detect"}},)"
                      R"("target":{{"code":"en","name":"English"}}}}}})",
                      call.services.access.needs_key(), ToJsonLine(extensions))});
}

// Clients know the protocol by this title.
void LibreSpec(const HttpCall& call) {
  call.Translator();
  call.exchange->Respond(
      {200, R"({"openapi":"3.1.0","info":{"title":"LibreTranslate","version":"1.9.6",)"
            R"("description":"LibreTranslate's routes, as xiyi serves them."},"paths":{)"
            R"("/translate":{"$ref":"openapi.json#/paths/~1translate"},)"
            R"("/translate_file":{"$ref":"openapi.json#/paths/~1translate_file"},)"
            R"("/detect":{"$ref":"openapi.json#/paths/~1detect"},)"
            R"("/languages":{"$ref":"openapi.json#/paths/~1languages"}}})"});
}

}  // namespace xiyi::server
