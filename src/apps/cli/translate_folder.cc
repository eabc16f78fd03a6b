// `xiyi translate` for a folder.
#include <array>

#include "apps/cli/translate.h"
#include "base/error.h"
#include "service/file_report.h"
#include "service/folder_translation.h"

namespace xiyi::cli {
namespace {

using Outcome = FolderEntry::Outcome;

// `failures` are apart, so that no number of notes hides them.
void TellEntry(const FolderEntry& entry, RowMessages& notes, RowMessages& failures) {
  // Those of a file that has not changed were told when it was written.
  if (entry.outcome != Outcome::kUnchanged || entry.error) {
    for (const std::string& warning : entry.warnings)
      notes.Add(0, "warning: " + warning, warning.starts_with(entry.path) ? "" : entry.path);
    for (const FileNote& note : entry.notes) {
      notes.Add(0, "note: " + note.message, Formatted("{}, {}", entry.path, note.place));
    }
  }
  if (entry.error) {
    const std::string_view message = entry.error->what();
    failures.Add(0, message, message.find(entry.path) != message.npos ? "" : entry.path);
  }
  if (entry.outcome != Outcome::kBeside) return;
  failures.Add(0, Formatted("{0} is kept, since {1}; the new one is {0}.xiyi-new", entry.path,
                            entry.error ? "the new translation is incomplete"
                                        : "it was edited, or xiyi did not write it"));
}

void TellList(std::string_view heading, const std::vector<std::string>& items) {
  std::string list;
  const size_t shown = std::min(items.size(), RowMessages::kMostTold);
  for (size_t i = 0; i < shown; ++i) list.append(i == 0 ? "" : ", ").append(items[i]);
  if (shown < items.size()) list += Formatted(" and {} more", items.size() - shown);
  if (shown > 0) Tell(Formatted("{}: {}", heading, list));
}

// Returns whether every output is whole and in its place.
bool Summarize(const std::vector<FolderEntry>& entries, const service::FolderRemarks& remarks) {
  TellList("left out", remarks.left_out);
  TellList("kept, though their sources are gone", remarks.without_source);
  std::vector<std::string> kinds;
  kinds.reserve(remarks.copied_kinds.size());
  for (const auto& [kind, count] : remarks.copied_kinds) {
    kinds.push_back(Formatted("{} ({})", kind, count));
  }
  TellList("copied and not translated", kinds);

  std::array<size_t, static_cast<size_t>(Outcome::kFailed) + 1> counts{};
  size_t incomplete = 0;
  size_t sent = 0;
  size_t reused = 0;
  for (const FolderEntry& entry : entries) {
    ++counts.at(static_cast<size_t>(entry.outcome));
    if (entry.error && entry.outcome != Outcome::kFailed) ++incomplete;
    sent += entry.passages_sent;
    reused += entry.passages - std::min(entry.passages, entry.passages_sent);
  }
  const auto [translated, copied, unchanged, beside, failed] = counts;
  std::string files =
      Formatted("{} translated, {} copied, {} unchanged", translated, copied, unchanged);
  if (beside > 0) files += Formatted(", {} written beside", beside);
  if (failed > 0) files += Formatted(", {} failed", failed);
  if (incomplete > 0) files += Formatted(" ({} incomplete)", incomplete);
  Tell(Formatted("files: {}; passages: {} sent, {} reused", files, sent, reused));
  return beside + failed + incomplete == 0;
}

}  // namespace

int TranslateFolder(const TranslateArguments& arguments) {
  const rows::InputOptions& input = arguments.input.file;
  const Output& output = arguments.output;
  for (const char* flag : {"--markup", "--input-format", "--column", "--sheet", "--whole"}) {
    if (Given(arguments.command, flag)) Invalid("{} is for one file, and not for a folder", flag);
  }
  if (output.IsStandard()) Invalid("a folder is translated to a folder; name one with --output");
  if (output.format == Format::kCsv) Invalid("the report on a folder is text or jsonl, not csv");
  FolderOptions folder{{.encoding = input.encoding, .bilingual = arguments.bilingual},
                       arguments.exclude};
  service::CheckFolders(input.path, output.path, arguments.options, folder);

  RowMessages notes;
  RowMessages failures;
  folder.on_file = [&](const FolderEntry& entry, size_t done, size_t total) {
    if (done == 1) SetExitMessage("what is done is kept, and the same command goes on from there");
    TellEntry(entry, notes, failures);
    if (output.format == Format::kJsonLines) {
      HideProgress();
      Print(ToJsonLine(service::FolderEntryJson(entry)) + '\n');
    }
    ShowProgress(Formatted("{} of {} files", done, total),
                 static_cast<double>(done) / static_cast<double>(total));
  };
  service::TranslationService translator(arguments.config);
  service::FolderRemarks remarks;
  ShowProgress("translating", 0);
  const std::vector<FolderEntry> entries = service::TranslateFolder(
      translator, input.path, output.path, arguments.options, folder, &remarks);
  SetExitMessage("");
  if (std::max(notes.count(), failures.count()) > RowMessages::kMostTold) {
    Tell(Formatted("{} messages in all; --format jsonl gives each",
                   notes.count() + failures.count()));
  }
  return Summarize(entries, remarks) ? 0 : kFailed;
}

}  // namespace xiyi::cli
