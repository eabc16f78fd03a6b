#include "cli/translation_output.h"

#include <algorithm>
#include <ranges>

#include "base/format.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/row_io.h"
#include "cli/run_settings.h"
#include "rows/messages.h"
#include "rows/names.h"
#include "rows/output_file.h"
#include "text/unicode.h"
#include "translation/notes.h"

namespace xiyi::cli {
namespace {

// Bare translations, a row to a line. A row that has none is an empty line.
class TextWriter final : public rows::Writer {
 public:
  explicit TextWriter(const Arguments& arguments)
      : file_(OpenOutputFile(arguments)), terminal_(WritesToTerminal(arguments)) {
    file_->Begin();
  }

  void Write(const rows::Row& row, const OrderedJson& added) override {
    const std::string text = added.value("translation", "") + "\n";
    file_->Append(terminal_ ? Printable(text) : text);
    if (added.contains("notes")) notes_.TellOne(row.line, added["notes"].get<std::string>());
    if (added.contains("error")) return counts_.Add(rows::OutcomeOf(added));
    // As those of an earlier file are counted.
    for (const auto line : std::views::split(text, '\n')) {
      if (!rows::IsBlank({line.begin(), line.end()})) ++counts_.answered;
    }
  }

  void Flush() override {}
  bool Finish() override {
    notes_.Summarize();
    return file_->Finish(counts_);
  }

 private:
  std::unique_ptr<rows::OutputFile> file_;
  bool terminal_;
  NoteTeller notes_;
  rows::RowCounts counts_;
};

}  // namespace

bool HasText(const Translation& made) {
  return !made.error || made.error->code() == ErrorCode::kIncomplete;
}

OrderedJson RenderTranslation(const Translation& made, std::string_view text, Format format) {
  if (!HasText(made)) return {{"error", made.error->what()}};
  OrderedJson answer = {{"translation", made.text}};
  if (format == Format::kJsonLines) {
    answer["source"] = made.source.empty() ? OrderedJson() : OrderedJson(made.source);
    answer["target"] = made.target;
    if (!made.notes.empty()) answer["notes"] = translation::NotesJson(made, text);
  } else if (!made.notes.empty()) {
    std::string messages;
    for (const TranslationNote& note : made.notes) rows::AddNote(messages, note.message);
    answer["notes"] = messages;
  }
  if (made.error) answer["error"] = made.error->what();
  return answer;
}

std::unique_ptr<rows::Writer> OpenTranslationOutput(const Arguments& arguments,
                                                    const TranslatorConfig& config,
                                                    const TranslationOptions& options,
                                                    const rows::Reader& reader, Format format) {
  if (format == Format::kText) return std::make_unique<TextWriter>(arguments);
  std::vector<std::string> keys = {"translation", "notes", "error"};
  if (format == Format::kJsonLines) keys.insert(keys.end(), {"source", "target"});
  return OpenOutput(arguments, reader, format, keys,
                    TranslationSettings(arguments, config, options));
}

void NoteTeller::TellOne(size_t line, std::string_view message) {
  if (++count_ > kMostNotes) return;
  Tell(line > 0 ? Formatted("line {}: note: {}", line, message) : Formatted("note: {}", message));
}

void NoteTeller::TellAll(std::span<const TranslationNote> notes, std::string_view text) {
  const bool several_lines = text::Trim(text).find('\n') != std::string_view::npos;
  for (const TranslationNote& note : notes) {
    const bool placed = several_lines && count_ < kMostNotes;
    TellOne(placed ? std::ranges::count(text.substr(0, note.start_pos), '\n') + 1 : 0,
            note.message);
  }
}

void NoteTeller::Summarize() const {
  if (count_ > kMostNotes) Tell(Formatted("{} notes in all; --format jsonl gives each", count_));
}

}  // namespace xiyi::cli
