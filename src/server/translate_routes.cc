// /v1/translate and /v1/languages.
#include "base/json.h"
#include "base/json_string.h"
#include "server/call_fields.h"
#include "server/translation_handlers.h"
#include "server/translation_service.h"
#include "translation/glossary_file.h"
#include "translation/notes.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;
using json::Expect;
using json::Value;
using kserve::Refuse;

constexpr int kIncompleteStatus = 422;

struct TranslateCall : TextsCall {
  TranslationOptions options;
  std::string glossary;  // JSON, which can be read only when the languages are known.
  bool sample = false;
  uint64_t seed = 0;
  bool stream = false;
};

Markup MarkupNamed(std::string_view name) {
  const std::string lower = http::InLowerCase(name);
  if (lower == "text") return Markup::kText;
  if (lower == "html") return Markup::kHtml;
  if (lower == "xml") return Markup::kXml;
  if (lower == "markdown") return Markup::kMarkdown;
  Refuse(400, "markup must be text, html, xml or markdown");
}

void ReadMember(std::string_view key, Value value, TranslateCall& call) {
  constexpr size_t kMaxGlossaryBytes = 4 << 20;
  TranslationOptions& options = call.options;
  if (key == "target") {
    options.target = json::String(value, key);
  } else if (key == "source") {
    options.source = json::String(value, key);
  } else if (key == "markup") {
    options.markup = MarkupNamed(json::String(value, key));
  } else if (key == "glossary") {
    const std::string_view glossary = value.raw_json().value();
    if (glossary.size() > kMaxGlossaryBytes) {
      Refuse(413, "glossary is longer than {} bytes; give it to --glossary", kMaxGlossaryBytes);
    }
    call.glossary = glossary;
  } else if (key == "context") {
    options.context = json::String(value, key);
  } else if (key == "context_sentences") {
    options.context_sentences = Whole(value, key, 0, INT32_MAX);
  } else if (key == "sample" || key == "stream") {
    (key == "sample" ? call.sample : call.stream) = Expect(value.get_bool(), key, "true or false");
  } else if (key == "seed") {
    call.seed = Expect(value.get_uint64(), key, "a whole number from 0");
  } else if (!ReadTextsMember(key, value, call)) {
    Refuse(400,
           "unknown field \"{}\"; the fields are: text texts target source markup glossary context "
           "context_sentences sample seed stream timeout_ms priority id",
           key.substr(0, 100));
  }
}

TranslateCall ReadTranslateCall(std::string body) {
  TranslateCall call;
  json::ReadObject(body, body.size(), "the request", [&](json::Object object) {
    json::ForEachMember(object, [&](auto key, Value value) { ReadMember(key, value, call); });
  });
  TranslationOptions& options = call.options;
  if (!call.has_text && !call.has_texts) Refuse(400, "give text or texts");
  if (options.target.empty()) Refuse(400, "give target, one of those that /v1/languages lists");
  if (!call.glossary.empty()) {
    options.glossary = Glossary(translation::TermsFromJson(
        ParseJson(call.glossary, "glossary", ErrorCode::kInvalidArgument), options.source,
        options.target));
  }
  if (call.sample) options.sampling = Sampling::Published(call.seed);
  options.priority = call.priority;
  return call;
}

// An answer's members.
std::string MembersOf(const std::optional<std::string>& source, const Translation& made) {
  const std::string given = source ? R"("text":)" + JsonString(*source) + "," : "";
  const std::string error = made.error ? R"("error":)" + JsonString(made.error->what()) : "";
  if (!HasText(made)) return given + error;
  const std::string notes =
      made.notes.empty() || !source
          ? ""
          : R"(,"notes":)" + ToJsonLine(translation::NotesJson(made, *source));
  return Formatted(R"({}"translation":{},"source":{},"target":{}{}{})", given,
                   JsonString(made.text), made.source.empty() ? "null" : JsonString(made.source),
                   JsonString(made.target), notes, made.error ? "," + error : "");
}

void Stream(const std::shared_ptr<http::Exchange>& exchange, const std::string& opening, bool many,
            TranslationJob& job) {
  const auto index_of = [many](size_t index) {
    return many ? Formatted(R"("index":{},)", index) : "";
  };
  job.on_text = [=](size_t index, std::string_view piece) {
    exchange->SendEvent("{" + index_of(index) + R"("delta":)" + JsonString(piece) + "}");
  };
  const auto last = std::make_shared<http::Response>(200, std::string(kLastEvent));
  job.on_answer = [=](size_t index, const auto& source, const Translation& made) {
    std::string answer = opening + index_of(index) + MembersOf(source, made) + "}";
    if (many || !made.error) return exchange->SendEvent(answer);
    *last = {kIncompleteStatus, std::move(answer)};
  };
  job.done = [=](const std::optional<Error>& error) {
    if (error) return RespondWith(kserve::Failure(*error), *exchange);
    exchange->Respond(std::move(*last));
  };
}

void Collect(const std::shared_ptr<http::Exchange>& exchange, const std::string& opening, bool many,
             TranslationJob& job) {
  const auto rows = std::make_shared<std::vector<std::string>>(job.texts.size());
  const auto status = std::make_shared<int>(200);
  job.on_answer = [=](size_t index, const auto& source, const Translation& made) {
    if (!many && made.error) *status = kIncompleteStatus;
    (*rows)[index] = opening + MembersOf(source, made) + "}";
  };
  job.done = [=](const std::optional<Error>& error) {
    if (error) return RespondWith(kserve::Failure(*error), *exchange);
    RespondInTime(*exchange, {*status, many ? JsonArray(*rows) : std::move(rows->front())});
  };
}

}  // namespace

TranslationService& TranslationOf(const HttpCall& call) {
  if (call.services.translation != nullptr) return *call.services.translation;
  Refuse(404, "this server has no translator; start it with --translator or --upstream URL");
}

void Translate(const HttpCall& call) {
  TranslationService& service = TranslationOf(call);
  TranslateCall asked = ReadTranslateCall(std::exchange(call.exchange->request.body, {}));
  if (asked.stream && asked.texts.empty()) Refuse(400, "texts is empty, so nothing can stream");
  TranslationJob job{std::move(asked.texts), std::move(asked.options)};
  job.all_or_nothing = asked.has_text;
  job.options.deadline = ArmDeadline(call, asked.timeout_ms);
  job.options.cancelled = Abandonment(call);
  const std::string opening =
      asked.has_text && !asked.id.empty() ? R"({"id":)" + asked.id + "," : "{";
  (asked.stream ? Stream : Collect)(call.exchange, opening, asked.has_texts, job);
  service.Submit(std::move(job));
}

void ListLanguages(const HttpCall& call) {
  std::vector<std::string> items;
  for (const Language& language : TranslationOf(call).engine().Languages()) {
    items.push_back(Formatted(R"({{"code":"{}","english_name":"{}","chinese_name":"{}"}})",
                              language.code, language.english_name, language.chinese_name));
  }
  call.exchange->Respond({200, R"({"languages":)" + JsonArray(items) + "}"});
}

}  // namespace xiyi::server
