#include "apps/cli/workbook_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/exact_json.h"
#include "files/rows/run_record.h"
#include "files/rows/spill_buffer.h"

namespace xiyi::cli {
namespace {

// A workbook's record has these beside the run's settings.
constexpr const char* kRowsKey = "the input's rows";
constexpr const char* kAnswersKey = "the answers";
constexpr const char* kAnsweredKey = "rows answered";

fs::path JournalOf(const fs::path& workbook) { return workbook.string() + ".xiyi-answers"; }

bool HasContent(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored);
}

void AddTo(boost::crc_32_type& checksum, std::string_view bytes) {
  checksum.process_bytes(bytes.data(), bytes.size());
}

std::unique_ptr<File> CopyToTemporaryFile(const rows::InputOptions& input) {
  std::unique_ptr<File> copy = rows::CreateTemporaryFile();
  rows::ByteSource source(input);
  for (std::string_view bytes = source.Read(); !bytes.empty(); bytes = source.Read()) {
    copy->Write(bytes);
  }
  return copy;
}

// Copies it to a name that Excel opens and no file has.
fs::path KeepCopy(const fs::path& workbook) {
  for (size_t number = 1;; ++number) {
    fs::path copy = workbook;
    copy.replace_extension(Formatted("previous{}{}", number == 1 ? "" : Formatted("-{}", number),
                                     workbook.extension().string()));
    if (fs::exists(fs::symlink_status(copy))) continue;
    fs::copy_file(workbook, copy);
    File(copy, O_RDONLY).Sync();
    return copy;
  }
}

void MoveOver(const fs::path& made, const fs::path& workbook) {
  if (rename(made.c_str(), workbook.c_str()) == 0) return;
  // A file that is mounted by itself, or is another user's in /tmp, can only be written over.
  if (errno != EBUSY && errno != EPERM) FailIo("write", workbook, errno);
  const File file(workbook, O_WRONLY | O_TRUNC);
  for (rows::WrittenBytes bytes(made); !bytes.AtEnd();) file.Write(bytes.Take(SIZE_MAX));
  file.Sync();
  unlink(made.c_str());
}

void SaveRecordOf(const fs::path& workbook, OrderedJson settings) {
  rows::RunRecord record(std::move(settings));
  for (rows::WrittenBytes bytes(workbook); !bytes.AtEnd();) record.AddHeader(bytes.Take(SIZE_MAX));
  record.AddRow({});
  record.Save(workbook);
}

}  // namespace

class WorkbookOutput::Journal final : public rows::Writer {
 public:
  Journal(const WorkbookOutput& owner, rows::OutputOptions options, OtherCell other)
      : owner_(owner),
        workbook_(owner.path_),
        path_(JournalOf(workbook_)),
        settings_(options.settings),
        other_(std::move(other)) {
    options.path = path_;
    options.added_columns = owner.report_.values;
    options.added_columns.insert(options.added_columns.end(), {"tasks", "error"});
    options.resume = owner.output_.resume;
    options.on_warning = Warn;
    options.on_beside = [this](const fs::path& beside) { beside_ = beside; };
    options.find_mismatch = [](const OrderedJson& /*added*/) {
      return "has no record of the settings that it was made with";
    };
    journal_ = rows::OpenWriter(options);
    // It holds the same texts, so it is no less private.
    if (fs::exists(workbook_)) {
      for (const fs::path& file : {path_, written_path()}) {
        rows::CopyPermissions(workbook_, File(file, O_WRONLY));
      }
    }
  }

  void Write(const rows::Row& row, const OrderedJson& added, rows::Outcome outcome) override {
    journal_->Write(KeyOf(row), added, outcome);
    if (std::exchange(has_written_, true)) return;
    SetExitMessage(
        Formatted("{} is not written yet; the answers so far are in {}, and --resume "
                  "continues from them",
                  owner_.output_.path, written_path().string()));
  }
  bool AlreadyWritten(const rows::Row& row) override {
    return journal_->AlreadyWritten(KeyOf(row));
  }
  rows::EarlierRow Recall(const rows::Row& row) override {
    return owner_.output_.resume ? journal_->Recall(KeyOf(row)) : rows::EarlierRow();
  }
  void WriteAgain(const rows::EarlierRow& row) override { journal_->WriteAgain(row); }
  size_t earlier_errors() const override { return journal_->earlier_errors(); }
  void Flush() override { journal_->Flush(); }

  // The journal stays locked meanwhile, which keeps other runs off the workbook too.
  bool Finish() override {
    journal_->Finish();
    const fs::path made = rows::FilesBeside(workbook_)[0];
    report::Written written;
    try {
      written = WriteWorkbookTo(made);
    } catch (...) {
      unlink(made.c_str());
      throw;
    }
    std::ranges::for_each(written.warnings, Warn);
    const bool replaced = Replace(made, written);
    SetExitMessage("");
    if (written.failed_rows > 0) {
      Tell(Formatted("the answers are kept in {}, so that --resume can try the failed rows again",
                     written_path().string()));
    } else if (replaced) {
      for (const fs::path& file :
           {path_, rows::FilesBeside(path_)[0], rows::FilesBeside(path_)[1]}) {
        unlink(file.c_str());
        unlink(rows::RunRecord::PathFor(file).c_str());
      }
    }
    return replaced;
  }

 private:
  const fs::path& written_path() const { return beside_.empty() ? path_ : beside_; }

  // Only what its answers depend on, so that the input's other cells may change before --resume.
  rows::Row KeyOf(const rows::Row& row) const {
    rows::Row key{row.line, row.text, OrderedJson::object(), row.error, {}};
    if (!row.source.empty()) key.fields["source"] = row.source;
    if (const OrderedJson* cell = other_.column ? FindField(row, *other_.column) : nullptr) {
      key.fields[other_.key] = *cell;
    }
    return key;
  }

  report::Written WriteWorkbookTo(const fs::path& made) {
    unlink(made.c_str());
    const File file(made, O_WRONLY | O_CREAT | O_EXCL);
    if (fs::exists(workbook_)) rows::CopyPermissions(workbook_, file);

    const auto fail_changed = [&] {
      Fail(ErrorCode::kIo, "{} changed while it was read", owner_.input_.file.Name());
    };
    rows::WrittenBytes lines(written_path());
    boost::crc_32_type of_rows;
    boost::crc_32_type of_answers;
    report::Report report = owner_.report_;
    report.answers_of = [&](size_t /*index*/, const rows::Row& row) {
      std::string line;
      if (!lines.AppendLine(line)) fail_changed();
      report::RowAnswers answers{rows::ParseExactJson(line, "a row of the journal")};
      if (answers.json["text"] != text::ToValidUtf8(row.text)) fail_changed();
      AddTo(of_rows, ToJsonLine(row.fields));
      AddTo(of_answers, line);
      return answers;
    };
    report::Written written = report::WriteWorkbook(report, made);
    if (!lines.AtEnd()) fail_changed();
    file.Sync();
    settings_[kRowsKey] = of_rows.checksum();
    settings_[kAnswersKey] = of_answers.checksum();
    settings_[kAnsweredKey] = written.rows - written.failed_rows;
    return written;
  }

  // Returns whether the workbook now has these answers.
  bool Replace(const fs::path& made, const report::Written& written) const {
    const std::string& name = owner_.output_.path;
    const std::optional<rows::RunRecord> record = rows::RunRecord::Of(workbook_);
    if (HasContent(workbook_)) {
      if (owner_.output_.resume && record && record->settings() == settings_) {
        Tell(Formatted("no answer has changed, so {} is left as it is", name));
        unlink(made.c_str());
        return true;
      }
      const size_t answered = written.rows - written.failed_rows;
      const size_t before = record ? record->settings().value(kAnsweredKey, size_t{0}) : 1;
      if ((answered == 0 || written.failed_rows > 0) && answered < before) {
        Tell(Formatted(
            "{} is kept as it was, since it has more answers; what this run made is in {}", name,
            made.string()));
        return false;
      }
      if (!record || !record->Describes(workbook_)) {
        Tell(Formatted(
            "{} was not as xiyi had written it, and may hold corrections, so it is kept as {}",
            name, KeepCopy(workbook_).string()));
      }
    }
    MoveOver(made, workbook_);
    try {
      SaveRecordOf(workbook_, settings_);
    } catch (const Error& error) {
      Warn(Formatted("--resume may not know this run's settings: {}", error.what()));
    }
    return true;
  }

  const WorkbookOutput& owner_;
  const fs::path& workbook_;
  const fs::path path_;
  fs::path beside_;  // Where the journal is written while an earlier one is kept.
  OrderedJson settings_;
  const OtherCell other_;
  std::unique_ptr<rows::Writer> journal_;
  bool has_written_ = false;
};

WorkbookOutput::WorkbookOutput(Input& input, const Output& output)
    : input_(input), output_(output), path_(output.path) {
  if (fs::is_symlink(path_)) path_ = fs::weakly_canonical(path_);
  if (fs::exists(path_)) {
    if (!fs::is_regular_file(path_))
      Invalid("a workbook must be a file, which {} is not", output.path);
    if (access(path_.c_str(), W_OK) != 0) FailIo("write", output.path, errno);
  }
  if (!input.text && (input.file.path == "-" || IsStream(input.file.path))) {
    copy_of_input_ = OpenNamedFile([&] { return CopyToTemporaryFile(input.file); });
    input.file.name = input.file.Name();
    input.file.path = Formatted("/proc/self/fd/{}", copy_of_input_->descriptor());
  }
  report_.open_input = [&input] { return input.OpenAsStored(); };
}

void WorkbookOutput::PlanColumns(std::span<const service::TaskEntry> tasks) {
  // A document or a row of JSON may be a conversation without any option.
  const bool conversations = rows::IsDocuments(input_.file) || input_.Open()->columns().empty();
  std::vector<report::ReportTask> planned;
  planned.reserve(tasks.size());
  for (const auto& [name, task, options] : tasks) {
    planned.push_back({name, task, conversations || options.conversation});
  }
  PlanColumns(std::move(planned), {});
}

void WorkbookOutput::PlanColumns(std::vector<report::ReportTask> tasks,
                                 std::vector<std::string> values) {
  report_.tasks = std::move(tasks);
  report_.values = std::move(values);
  report::CheckColumns(report_);
}

bool WorkbookOutput::IsComplete(const OrderedJson& settings) const {
  const fs::path journal = JournalOf(path_);
  const std::optional<rows::RunRecord> record = rows::RunRecord::Of(path_);
  if (!output_.resume || !record || !HasContent(path_) || HasContent(journal)) return false;
  const std::string differences = record->DifferencesFrom(settings, OrderedJson::object());
  if (!differences.empty()) {
    Invalid(
        "cannot resume {}: it was made with other settings: {}; choose another --output, or "
        "leave out --resume to replace it",
        output_.path, differences);
  }
  boost::crc_32_type of_rows;
  size_t count = 0;
  const std::unique_ptr<rows::Reader> reader = input_.Open();
  for (rows::Row row; reader->Next(row); ++count) AddTo(of_rows, ToJsonLine(row.fields));
  const OrderedJson now = {{kRowsKey, of_rows.checksum()}, {kAnsweredKey, count}};
  const bool complete = record->DifferencesFrom(now, OrderedJson::object()).empty();
  Tell(complete ? Formatted("{} has all the rows already", output_.path)
                : Formatted("{} is not of these rows and has no journal, so all are answered again",
                            output_.path));
  return complete;
}

std::unique_ptr<rows::Writer> WorkbookOutput::OpenWriter(rows::OutputOptions options,
                                                         OtherCell other) const {
  return std::make_unique<Journal>(*this, std::move(options), std::move(other));
}

}  // namespace xiyi::cli
