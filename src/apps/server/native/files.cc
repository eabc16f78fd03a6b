// xiyi's own routes for translating files.
#include <set>

#include "apps/server/handlers.h"
#include "apps/server/http/encoding.h"
#include "base/text/unicode.h"
#include "service/options.h"

namespace xiyi::server {
namespace {

// An empty value is as if it were left out.
void SetFormField(const service::Field& field, std::string_view value) {
  constexpr size_t kMaxOptionBytes = 4096;
  if (value.empty()) return;
  if (!text::IsValidUtf8(value)) Invalid("{} is not UTF-8", field.key);
  if (std::holds_alternative<service::Field::Raw>(field.target)) {
    return field.SetJson(value, field.key);
  }
  if (value.size() > kMaxOptionBytes && field.key != "context") {
    Fail(ErrorCode::kLimitExceeded, "{} is longer than {} bytes", field.key, kMaxOptionBytes);
  }
  // Python's clients write True.
  field.SetText(field.TakesString() ? std::string(value) : http::InLowerCase(value), field.key);
}

service::FileCall ReadFileCall(const HttpCall& call, bool& stream) {
  const http::Request& request = call.exchange->request;
  const std::string body = call.TakeBody();
  std::string name;
  service::TranslationArguments arguments;
  FileOptions file;
  service::Fields fields = service::FieldsOf(arguments) + service::FieldsOf(file) +
                           service::Fields{{"name", &name}, {"stream", &stream}} +
                           service::CallFieldsOf(arguments.options, request.received);
  std::erase_if(fields, [](const service::Field& field) { return field.key == "markup"; });

  const std::vector<http::FormPart> parts =
      http::ReadParts(request.Header("content-type").value_or(""), body);
  const http::FormPart* upload = nullptr;
  std::set<std::string_view> given;
  for (const http::FormPart& part : parts) {
    const service::Field* field = service::FindField(fields, part.name);
    if (field == nullptr && part.name != "file") {
      Invalid("unknown field \"{}\"; the fields are: file{}", part.name.substr(0, 100),
              service::KeysOf(fields));
    }
    if (!given.insert(part.name).second) Invalid("give {} only once", part.name);
    if (field != nullptr) {
      SetFormField(*field, part.content);
    } else {
      upload = &part;
    }
  }
  service::CheckRanges(fields);
  if (upload == nullptr) Invalid("give file");
  if (arguments.options.target.empty()) {
    Invalid("give target, one of those that /v1/languages lists");
  }
  if (name.empty()) name = text::ToValidUtf8(upload->file_name);
  if (name.empty() && file.format.empty()) {
    Invalid("the part file has no filename, so give name, such as guide.md, or format");
  }
  service::FileCall job{name.empty() ? "file" : name, service::Texts(std::string(upload->content)),
                        arguments.Resolve(), std::move(file)};
  job.caller = call.Attach(job.options);
  return job;
}

// The content and the notes are many times smaller as text than as a tree.
std::string TranslatedFileJson(const std::string& name, const FileTranslation& made) {
  OrderedJson head = {{"name", name},
                      {"format", made.format},
                      {"source", made.source.empty() ? OrderedJson() : OrderedJson(made.source)},
                      {"target", made.target},
                      {"passages", made.passages},
                      {"passages_sent", made.passages_sent},
                      {"warnings", made.warnings}};
  if (made.error) head["error"] = made.error->what();
  std::string json = ToJsonLine(head);
  json.back() = ',';
  json.append(R"("notes":)").append(JsonArray(made.notes.size(), [&](size_t i) -> OrderedJson {
    const FileNote& note = made.notes[i];
    return {{"kind", NameOf(note.kind)}, {"message", note.message}, {"place", note.place}};
  }));
  constexpr size_t kBytesAroundContent = 32;
  json.reserve(json.size() + made.bytes.size() / 3 * 4 + kBytesAroundContent);
  AppendBase64(made.bytes, json.append(R"(,"content":)"));
  json += '}';
  return json;
}

}  // namespace

void TranslateFile(const HttpCall& call) {
  service::TranslationService& translator = call.Translator();
  bool stream = false;
  service::FileCall job = ReadFileCall(call, stream);
  if (stream) {
    job.on_progress = [call](size_t done, size_t total) {
      call.exchange->SendEvent(Formatted(R"({{"done":{},"total":{}}})", done, total));
    };
  }
  const std::string name = job.name;
  translator.Submit(std::move(job), [=](FileTranslation made) {
    if (!service::HasText(made)) return call.Send(*made.error);
    const size_t cost = WritingCost(made);
    call.SendWritten(cost, [call, name, stream, made = std::move(made)] {
      http::Response response{made.error ? HttpStatusOf(made.error->code()) : 200,
                              TranslatedFileJson(name, made)};
      // As the response's body it would be copied on an event loop, and a file without passages
      // would get no stream at all.
      if (stream) call.exchange->SendEvent(std::exchange(response.body, {}));
      return response;
    });
  });
}

void ListFormats(const HttpCall& call) {
  call.Translator();
  OrderedJson formats;
  for (const service::FileFormat& format : service::FileFormats()) {
    formats.push_back({{"name", format.name},
                       {"extensions", format.extensions},
                       {"media_type", format.media_type}});
  }
  call.Send({{"formats", std::move(formats)}});
}

}  // namespace xiyi::server
