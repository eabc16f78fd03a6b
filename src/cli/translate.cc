#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/row_io.h"
#include "cli/translation_input.h"
#include "cli/translation_output.h"
#include "cli/translation_settings.h"
#include "markup/document.h"
#include "rows/names.h"
#include "rows/output_file.h"

namespace xiyi::cli {
namespace {

// Keeps the texts of the rows before the latest, those that --resume passes over included.
class RememberingReader final : public rows::Reader {
 public:
  RememberingReader(rows::Reader& reader, size_t count) : reader_(reader), count_(count) {}

  bool Next(rows::Row& row) override {
    if (!rows::IsBlank(latest_)) earlier_.push_back(std::exchange(latest_, {}));
    if (earlier_.size() > count_) earlier_.pop_front();
    if (!reader_.Next(row)) return false;
    if (count_ > 0 && row.error.empty()) latest_ = row.text;
    return true;
  }
  const std::vector<std::string>& columns() const override { return reader_.columns(); }
  std::optional<double> FractionRead() const override { return reader_.FractionRead(); }

  // A line each.
  void AppendEarlier(std::string& context) const {
    for (const std::string& text : earlier_) context += (context.empty() ? "" : "\n") + text;
  }

 private:
  rows::Reader& reader_;
  size_t count_;
  std::string latest_;
  std::deque<std::string> earlier_;
};

// Calls `show` on this thread with the text as it is made, so that a slow screen holds up no model.
Translation TranslateAsItComes(Translator& translator, const std::string& text,
                               TranslationOptions options,
                               const std::function<void(std::string_view)>& show) {
  struct Inbox {
    std::mutex mutex;
    std::condition_variable changed;
    std::string text;
    std::optional<Translation> whole;
  };
  const auto inbox = std::make_shared<Inbox>();
  options.on_text = [inbox](std::string_view piece) {
    const std::scoped_lock lock(inbox->mutex);
    inbox->text += piece;
    inbox->changed.notify_one();
  };
  translator.Submit(text, options, [inbox](Translation whole) {
    const std::scoped_lock lock(inbox->mutex);
    inbox->whole = std::move(whole);
    inbox->changed.notify_one();
  });
  while (true) {
    std::unique_lock lock(inbox->mutex);
    inbox->changed.wait(lock, [&] { return !inbox->text.empty() || inbox->whole; });
    if (inbox->text.empty()) return *std::move(inbox->whole);
    const std::string piece = std::exchange(inbox->text, {});
    lock.unlock();
    show(piece);
  }
}

int Conclude(const Translation& made, std::string_view text) {
  if (HasText(made)) {
    NoteTeller notes;
    notes.TellAll(made.notes, text);
    notes.Summarize();
  }
  if (!made.error) return 0;
  Tell(made.error->what());
  return kFailed;
}

// To standard output, with its last line ended.
int StreamText(Translator& translator, const std::string& text, const TranslationOptions& options,
               bool terminal) {
  std::string last;
  const Translation made =
      TranslateAsItComes(translator, text, options, [&](std::string_view piece) {
        Print(terminal ? Printable(piece) : std::string(piece));
        last = piece;
      });
  if (!last.ends_with('\n') && !(made.error && last.empty())) Print("\n");
  return Conclude(made, text);
}

// Nothing is written until every passage has its answer.
int TranslateDocument(Translator& translator, const DocumentFile& document,
                      const TranslationOptions& options, const Arguments& arguments) {
  const std::unique_ptr<rows::OutputFile> output = OpenOutputFile(arguments);

  const auto lines = static_cast<double>(std::ranges::count(document.text, '\n') + 1);
  double done = 0;
  const Translation made =
      TranslateAsItComes(translator, document.text, options, [&](std::string_view piece) {
        done += static_cast<double>(std::ranges::count(piece, '\n'));
        ShowProgress("translating", done / lines);
      });
  HideProgress();
  const int status = Conclude(made, document.text);
  if (!HasText(made)) return status;
  const std::string bytes = document.Encoded(made.text);
  rows::RowCounts counts;
  if (!rows::IsBlank(made.text)) {
    counts.Add(made.error ? rows::Outcome::kIncomplete : rows::Outcome::kAnswered);
  }
  const Uninterrupted whole_document;
  output->Begin();
  output->Append(bytes);
  return output->Finish(counts) ? status : kFailed;
}

int TranslateRows(Translator& translator, const TranslationInput& input,
                  const TranslatorConfig& config, const TranslationOptions& options,
                  const Arguments& arguments) {
  const TranslationOptions prepared = translator.Prepare(options);
  RememberingReader reader(*input.rows, options.context_sentences);
  const auto start = [&](const std::string& text) {
    TranslationOptions own = prepared;
    reader.AppendEarlier(own.context);
    // Deferred, so that the writing thread renders it and the model's goes on.
    return std::async(std::launch::deferred,
                      [format = input.format, text, made = translator.Submit(text, own)]() mutable {
                        return RenderTranslation(made.get(), text, format);
                      });
  };
  const auto writer = OpenTranslationOutput(arguments, config, options, reader, input.format);
  return AnswerInput(arguments, reader, *writer, RowsInFlight(config), start);
}

// A document that cannot be translated should not wait for a model to be told so.
void CheckDocument(std::string_view text, Markup kind, size_t most_bytes, const std::string& name) {
  if (text.size() > most_bytes) {
    Fail(ErrorCode::kLimitExceeded,
         "{} has {} bytes, and a document may have {}; plain text of any length can be piped to "
         "--input - --format text",
         name, text.size(), most_bytes);
  }
  if (kind == Markup::kText) return;
  try {
    const markup::Document parsed(text, kind, [](std::string_view /*text*/) { return true; });
  } catch (const Error& error) {
    Fail(error.code(), "{}: {}", name, error.what());
  }
}

int ListLanguages(const Arguments& arguments, const TranslatorConfig& config) {
  const std::optional<translation::Generation> generation = KnownGeneration(config);
  const bool as_json = FormatOf(arguments) == Format::kJsonLines;
  std::string out;
  for (const auto& [code, english, chinese] :
       generation ? translation::LanguagesOf(*generation) : Translator(config).Languages()) {
    out += as_json ? ToJsonLine({{"code", code}, {"name", english}, {"chinese_name", chinese}})
                   : Formatted("{:<8} {:<20} {}", code, english, chinese);
    out += '\n';
  }
  Print(out);
  return 0;
}

}  // namespace

int Translate(const Arguments& arguments) {
  const TranslatorConfig config = ReadCpuTranslatorConfig(arguments);
  if (arguments.list_languages) return ListLanguages(arguments, config);
  TranslationOptions options = ReadTranslationOptions(arguments, config);
  const TranslationInput input = OpenTranslationInput(arguments);
  options.markup = input.markup;
  if (arguments.resume && input.format == Format::kText) {
    Fail(ErrorCode::kInvalidArgument, "--resume needs an --output of jsonl or csv");
  }
  if (input.document) {
    CheckDocument(input.document->text, input.markup, config.max_text_bytes,
                  arguments.input.Name());
  }

  Translator translator = OpenTranslator(config, options);
  const bool terminal = WritesToTerminal(arguments);
  if (input.document) {
    return terminal ? StreamText(translator, input.document->text, options, terminal)
                    : TranslateDocument(translator, *input.document, options, arguments);
  }
  if (arguments.text && input.format == Format::kText && WritesToStandardOutput(arguments)) {
    return StreamText(translator, *arguments.text, options, terminal);
  }
  return TranslateRows(translator, input, config, options, arguments);
}

int PullTranslator(const Arguments& arguments) {
  TranslatorConfig config = ReadCpuTranslatorConfig(arguments);
  config.verify_cache = true;
  const Translator translator(config);
  Tell("the model is ready");
  return 0;
}

}  // namespace xiyi::cli
