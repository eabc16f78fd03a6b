#include "service/file_report.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "service/options.h"

namespace xiyi::service {

OrderedJson FileReportJson(const FileReport& report) {
  OrderedJson notes = OrderedJson::array();
  for (const FileNote& note : report.notes) {
    notes.push_back(
        {{"kind", xiyi::NameOf(note.kind)}, {"message", note.message}, {"place", note.place}});
  }
  OrderedJson json = {
      {"format", report.format},
      {"source", report.source.empty() ? OrderedJson() : OrderedJson(report.source)},
      {"target", report.target},
      {"passages", report.passages},
      {"passages_sent", report.passages_sent},
      {"notes", std::move(notes)},
      {"warnings", report.warnings}};
  if (report.error) json["error"] = report.error->what();
  return json;
}

OrderedJson FolderEntryJson(const FolderEntry& entry) {
  constexpr std::array kOutcomes = {"translated", "copied", "unchanged", "beside", "failed"};
  OrderedJson json = {{"path", entry.path},
                      {"outcome", kOutcomes.at(static_cast<size_t>(entry.outcome))}};
  json.update(FileReportJson(entry));
  return json;
}

OrderedJson FolderJson(const std::vector<FolderEntry>& entries) {
  OrderedJson json = OrderedJson::array();
  for (const FolderEntry& entry : entries) json.push_back(FolderEntryJson(entry));
  return json;
}

std::optional<Error> FolderError(const std::vector<FolderEntry>& entries) {
  const auto failed = [](const FolderEntry& entry) { return entry.error.has_value(); };
  const auto first = std::ranges::find_if(entries, failed);
  if (first == entries.end()) return std::nullopt;
  return Error(ErrorCode::kIncomplete,
               Formatted("{} of {} files failed; {}: {}", std::ranges::count_if(entries, failed),
                         entries.size(), first->path, first->error->what()));
}

FileArguments FileArgumentsFromJson(std::string_view json, bool of_folder) {
  TranslationArguments text;
  FolderOptions folder;
  Fields fields = FieldsOf(text) + FieldsOf(folder.file) + CallFieldsOf(text.options);
  std::erase_if(fields, [](const Field& field) { return field.key == "markup"; });
  const auto set_exclude = [&folder](std::string_view list) {
    const Json patterns = ParseJson(list, "exclude", ErrorCode::kInvalidArgument);
    if (!patterns.is_array() || !std::ranges::all_of(patterns, &Json::is_string)) {
      Invalid("exclude must be an array of patterns");
    }
    folder.exclude = patterns.get<std::vector<std::string>>();
  };
  if (of_folder) fields.push_back({"exclude", Field::Raw{set_exclude, size_t{1} << 20}});
  SetFields(fields, json, "the options");
  CheckRanges(fields);
  return {text.Resolve(), std::move(folder)};
}

}  // namespace xiyi::service
