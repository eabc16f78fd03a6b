// `xiyi translate` for a file whose translation is a file of the same format.
#include <fcntl.h>

#include "apps/cli/translate.h"
#include "base/error.h"
#include "files/rows/text_readers.h"
#include "service/file_kinds.h"

namespace xiyi::cli {
namespace {

// The hidden file beside an output that keeps each answer as it comes, for --resume.
class MemoryBeside {
 public:
  // `output` is empty unless it is a regular file, and is locked against other runs.
  MemoryBeside(const service::TranslationService& translator, const fs::path& output, bool resume)
      : resume_(resume) {
    if (output.empty()) return;
    const fs::path path =
        output.parent_path() / ('.' + output.filename().string() + ".xiyi-memory");
    std::error_code ignored;
    if (!resume) fs::remove(path, ignored);
    try {
      const File file(path, O_WRONLY | O_CREAT | O_NOFOLLOW | (resume ? 0 : O_EXCL));
      rows::CopyPermissions(output, file);
    } catch (const Error& error) {
      if (resume) throw;
      Warn(Formatted("{}, so this run cannot be resumed", error.what()));
      return;
    }
    memory_ = translator.OpenMemory(path);
    path_ = path;
    SetExitMessage("the answers so far are kept, and with --resume only the rest is sent");
  }

  const service::TranslationMemory& memory() const { return memory_; }

  // `clean` is whether the output now holds the whole translation.
  void Finish(bool clean) const {
    if (path_.empty()) return;
    if (clean && resume_) memory_.Prune();
    std::error_code ignored;
    if ((clean && !resume_) || fs::is_empty(path_, ignored)) fs::remove(path_, ignored);
  }

  // Once the model is done: --resume is worth naming only if it has something to go on from.
  void TakeBackMessage(bool clean) const {
    std::error_code ignored;
    if (clean || fs::is_empty(path_, ignored)) SetExitMessage("");
  }

 private:
  bool resume_;
  fs::path path_;
  service::TranslationMemory memory_;
};

rows::Document Decode(const std::string& name, std::string_view bytes, std::string encoding) {
  const rows::InputOptions input{.encoding = std::move(encoding), .name = name, .bytes = bytes};
  rows::LineSource lines(input);
  return {lines, input, SIZE_MAX};
}

void TellReport(const FileReport& report) {
  for (const std::string& warning : report.warnings) Warn(warning);
  RowMessages notes;
  for (const FileNote& note : report.notes) notes.Add(0, "note: " + note.message, note.place);
  if (notes.count() > RowMessages::kMostTold) Tell(Formatted("{} notes in all", notes.count()));
  if (report.error) Tell(report.error->what());
}

}  // namespace

int TranslateFile(const TranslateArguments& arguments, const FileInput& input) {
  const Output& output = arguments.output;
  const std::string name = arguments.input.file.Name();
  const FileOptions options{std::string(input.format->name), arguments.input.file.encoding,
                            arguments.bilingual};
  if (output.resume && (output.IsStandard() || IsStream(output.path))) {
    Invalid("--resume needs an --output that is a file");
  }
  service::CheckFile(arguments.config, name, input.bytes, options);
  const std::optional<Markup> markup = service::MarkupOf(*input.format);
  if (markup && output.IsTerminal()) {
    const rows::Document document = Decode(name, input.bytes, options.encoding);
    if (!document.warning.empty()) Warn(document.warning);
    return PrintTranslation(arguments, document.text, *markup);
  }

  service::TranslationService translator(arguments.config);
  const TranslationOptions prepared = translator.Prepare(arguments.options);
  const std::unique_ptr<rows::OutputFile> file = output.OpenFile();
  const MemoryBeside memory(translator, file->path(), output.resume);
  service::FileCall call{name, service::Texts::Borrow(input.bytes), prepared, options};
  call.memory = memory.memory();
  call.on_progress = [](size_t done, size_t total) {
    ShowProgress(Formatted("{} of {} passages", done, total),
                 static_cast<double>(done) / static_cast<double>(total));
  };
  ShowProgress("translating", 0);
  FileTranslation made = translator.Run(std::move(call));
  HideProgress();
  memory.TakeBackMessage(!made.error);
  if (!service::HasText(made)) {
    memory.Finish(false);
    throw Error(*made.error);
  }
  TellReport(made);

  if (output.IsTerminal()) {
    // Only a format that declares its encoding has kept that of --encoding.
    const bool is_utf8 = rows::MeasureDamage(made.bytes) == rows::Damage::kNone;
    made.bytes = Printable(Decode(name, made.bytes, is_utf8 ? "" : options.encoding).text);
    if (!made.bytes.ends_with('\n')) made.bytes += '\n';
  }
  rows::RowCounts counts;
  if (!rows::IsBlank(made.bytes)) counts.Add(rows::OutcomeOf(made.error));
  const Uninterrupted whole_file;
  file->Begin();
  file->Append(made.bytes);
  const bool clean = file->Finish(counts) && !made.error;
  memory.Finish(clean);
  return clean ? 0 : kFailed;
}

}  // namespace xiyi::cli
