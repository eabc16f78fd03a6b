// LibreTranslate's routes for files.
#include <algorithm>

#include "apps/server/libretranslate/downloads.h"
#include "apps/server/libretranslate/request.h"
#include "base/text/unicode.h"

namespace xiyi::server {
namespace {

// Controls, what Windows forbids, and the marks that would show a name's letters in another order.
bool IsUnfitForAName(char32_t code) {
  return code < ' ' || (code >= 0x7F && code <= 0x9F) || code == 0x61C ||
         std::u32string_view(U"\"*:<>?|\u200E\u200F\uFFFD").find(code) != std::string::npos ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// As LibreTranslate's, STEM_TARGET.EXTENSION. `uploaded` has the extension of a format.
std::string DownloadName(std::string_view uploaded, std::string_view target) {
  constexpr size_t kMostStemBytes = 200;  // File systems take 255 in all.
  uploaded.remove_prefix(uploaded.find_last_of("/\\") + 1);
  const std::string_view stem = uploaded.substr(0, uploaded.rfind('.'));
  std::string name;
  for (size_t at = 0; at < stem.size() && name.size() < kMostStemBytes;) {
    const text::Character character = text::Decode(stem, at);
    const bool hides_or_is_option = at == 0 && (stem[0] == '.' || stem[0] == '-');
    name += hides_or_is_option || IsUnfitForAName(character.code) ? std::string_view("_")
                                                                  : stem.substr(at, character.size);
    at += character.size;
  }
  std::string_view extension = uploaded.substr(stem.size());
  // A translated template is a catalogue.
  if (http::InLowerCase(extension) == ".pot") extension = ".po";
  return Formatted("{}_{}{}", name, target, extension);
}

http::Response LibreFileResponse(const FileReport& made, std::string url) {
  OrderedJson body = {{"translatedFileUrl", std::move(url)}};
  if (!made.warnings.empty()) body["warnings"] = made.warnings;
  if (made.error) body["error"] = Formatted("Cannot translate file: {}", made.error->what());
  return {made.error ? 500 : 200, ToJsonLine(body)};
}

}  // namespace

void LibreTranslateFile(const HttpCall& call) {
  const std::string body = call.TakeBody();
  const http::Request& request = call.exchange->request;
  const std::string_view type = request.Header("content-type").value_or("");
  const std::vector<http::FormPart> parts = http::ReadParts(type, body);
  LibreRequest asked{http::ReadForm("", request.query)};
  for (const http::FormPart& part : parts) {
    if (part.name != "file") asked.fields.try_emplace(part.name, part.content);
  }
  asked.Authenticate(call);

  const auto upload = std::ranges::find(parts, "file", &http::FormPart::name);
  if (upload == parts.end() || upload->file_name.empty()) {
    Invalid("Invalid request: missing file parameter");
  }
  if (std::ranges::count(parts, "file", &http::FormPart::name) > 1) {
    Invalid("Invalid request: send one file at a time");
  }
  TranslationOptions options = asked.Languages(call);
  if (service::FindFileFormat(upload->file_name) == nullptr) {
    Invalid("Invalid request: file format not supported");
  }
  const std::string name = DownloadName(upload->file_name, LibreCodeOf(options.target));
  const std::string base = call.services.access.BaseUrl(request);
  const auto file = call.services.downloads.Reserve(asked.client, upload->content.size());

  service::FileCall job{text::ToValidUtf8(upload->file_name),
                        service::Texts(std::string(upload->content)), std::move(options)};
  job.caller = call.Attach(job.options);
  job.caller.client = asked.client;
  call.Translator().Submit(std::move(job), [=](FileTranslation result) {
    if (!service::HasText(result)) return call.Send(*result.error);
    const auto made = std::make_shared<FileTranslation>(std::move(result));
    call.SendWritten(WritingCost(*made), [=] {
      const std::string token = call.services.downloads.Keep(file, name, std::move(made->bytes));
      return LibreFileResponse(
          *made, Formatted("{}/download_file/{}.{}", base, token, http::PercentEncode(name)));
    });
  });
}

void LibreDownload(const HttpCall& call) {
  call.Translator();
  const auto file = call.services.downloads.Find(call.model.substr(0, call.model.find('.')));
  // Whatever its format, since a browser must not run an uploaded page as one of the server's.
  call.SendWritten(file->bytes().size(), [file]() -> http::Response {
    return {200,
            file->bytes(),
            "application/octet-stream",
            {{"Content-Disposition", http::Attachment(file->name())},
             {"Content-Security-Policy", "default-src 'none'; sandbox"},
             {"Cache-Control", "no-store"}}};
  });
}

}  // namespace xiyi::server
