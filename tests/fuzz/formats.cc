// Files in each format. The first byte picks the passages' size and bilingual subtitles. Then come
// the extension and the content, or a zip's names and parts, with byte 1 between them. What follows
// the last NUL is the model's answer to every passage.
#include <zip.h>

#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "fuzz/fuzz.h"
#include "translation/formats/format.h"

namespace xiyi::fuzz {
namespace {

// Mutating a zip's own bytes would only fail its checksums.
std::string Zipped(std::span<const std::string> names_and_parts) {
  const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  zip_source_keep(memory.get());
  zip_t* archive = zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr);
  for (size_t i = 0; i + 1 < names_and_parts.size(); i += 2) {
    const std::string& part = names_and_parts[i + 1];
    zip_source_t* source = zip_source_buffer(archive, part.data(), part.size(), 0);
    if (zip_file_add(archive, names_and_parts[i].c_str(), source, 0) < 0) zip_source_free(source);
  }
  if (zip_close(archive) != 0) zip_discard(archive);
  zip_stat_t status;
  if (zip_source_stat(memory.get(), &status) != 0 || zip_source_open(memory.get()) != 0) return {};
  std::string bytes(status.size, '\0');
  zip_source_read(memory.get(), bytes.data(), bytes.size());
  zip_source_close(memory.get());
  return bytes;
}

class FixedAnswer final : public formats::Answers {
 public:
  // Without one it echoes.
  explicit FixedAnswer(std::optional<std::string_view> answer) : answer_(answer) {}

  std::optional<Answer> Find(const markup::Passage& passage,
                             const formats::Origin& /*origin*/) override {
    Require(text::IsValidUtf8(passage.text) &&
            passage.text.find_first_of("\r\n") == std::string::npos);
    return Answer{answer_.value_or(passage.text)};
  }

 private:
  std::optional<std::string_view> answer_;
};

}  // namespace

void Try(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto choice = static_cast<unsigned char>(bytes[0]);
  bytes.remove_prefix(1);
  const std::string_view file = bytes.substr(0, bytes.rfind('\0'));
  std::vector<std::string> pieces;
  for (const auto piece : std::views::split(file, '\1')) {
    pieces.emplace_back(piece.begin(), piece.end());
  }
  const formats::Format* named =
      pieces.size() < 2 ? nullptr : formats::FormatByName("a" + pieces[0]);
  if (named == nullptr) return;
  const std::string source = named->storage == formats::Format::Storage::kZip
                                 ? Zipped(std::span(pieces).subspan(1))
                                 : std::string(file.substr(pieces[0].size() + 1));

  const auto translate = [&](std::string_view content, std::optional<std::string_view> answer) {
    const formats::Settings settings{
        .fits = [=](std::string_view text) { return text.size() <= choice; },
        .target = "ru",
        .bilingual = choice % 2 == 1};
    FixedAnswer model(answer);
    formats::Segments segments(settings, model);
    return formats::SourceFile("a" + pieces[0], content, {}, SIZE_MAX).Translate(segments);
  };
  Require(translate(source, std::nullopt) == source);
  const std::string translated = translate(source, bytes.substr(file.size()));
  // Stray bytes are refused by their share of a text, which a translation changes.
  if (!text::IsValidUtf8(file)) return;
  try {
    translate(translated, std::nullopt);
  } catch (const Error& error) {
    Require(error.code() == ErrorCode::kLimitExceeded);
  }
}

}  // namespace xiyi::fuzz
