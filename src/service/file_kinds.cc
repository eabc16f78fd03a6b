#include "service/file_kinds.h"

#include "base/text/unicode.h"
#include "translation/formats/format.h"

namespace xiyi::service {

const FileFormat& FileFormatNamed(std::string_view name) {
  return FileFormats()[&formats::FormatNamed(name) - formats::Formats().data()];
}

std::optional<Markup> MarkupOf(const FileFormat& format) {
  return formats::FormatNamed(format.name).markup;
}

std::optional<std::string_view> UnreadKindOf(std::string_view file_name) {
  return formats::UnreadKindOf(file_name);
}

const FileFormat& FormatByStart(const std::string& name, std::string_view start) {
  if (const FileFormat* named = FindFileFormat(name)) return *named;
  // The encoding is judged when the file is read. NUL in text that is otherwise sound is text.
  std::string sample = text::ToValidUtf8(start);
  if (rows::MeasureDamage(start) != rows::Damage::kMostly) std::erase(sample, '\0');
  return FileFormatNamed(formats::SourceFile(name, sample, {}, sample.size()).format().name);
}

}  // namespace xiyi::service
