// `xiyi translate` for rows, and for a text that is printed bare.
#include <algorithm>
#include <deque>
#include <ranges>

#include "apps/cli/pipeline.h"
#include "apps/cli/translate.h"
#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "service/file_kinds.h"
#include "service/identity.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

using service::HasText;
using service::TranslationService;

// Keeps the texts of the rows before the latest, those that --resume passes over included.
class RememberingReader final : public rows::Reader {
 public:
  static constexpr size_t kMostRows = 1024;  // More than a prompt can show.

  RememberingReader(rows::Reader& reader, size_t count)
      : reader_(reader), count_(std::min(count, kMostRows)) {}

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

std::string JoinedNotes(const Translation& made) {
  std::string messages;
  for (const TranslationNote& note : made.notes) rows::AddNote(messages, note.message);
  return messages;
}

// What a translation adds to its row.
OrderedJson Render(const Translation& made, std::string_view text, Format format) {
  OrderedJson added = service::TranslationJson(made, text);
  added.erase("text");
  if (format == Format::kCsv && HasText(made) && !made.notes.empty())
    added["notes"] = JoinedNotes(made);
  return added;
}

void SummarizeNotes(const RowMessages& notes) {
  if (notes.count() <= RowMessages::kMostTold) return;
  Tell(Formatted("{} notes in all; --format jsonl gives each", notes.count()));
}

// Tells the notes and the error of a text that is written bare, and returns the exit status.
int Conclude(const Translation& made, std::string_view text) {
  const bool several_lines = text::Trim(text).find('\n') != std::string_view::npos;
  RowMessages notes;
  for (const TranslationNote& note : made.notes) {
    const bool placed = several_lines && notes.count() < RowMessages::kMostTold;
    notes.Add(placed ? std::ranges::count(text.substr(0, note.start_pos), '\n') + 1 : 0,
              "note: " + note.message);
  }
  SummarizeNotes(notes);
  if (made.error) Tell(made.error->what());
  return made.error ? kFailed : 0;
}

class RowTranslation {
 public:
  RowTranslation(const TranslateArguments& arguments, const RowInput& input)
      : arguments_(arguments),
        output_(arguments.output),
        config_(arguments.config),
        options_(arguments.options),
        format_(input.format),
        markup_name_((arguments.markup != nullptr ? arguments.markup : input.markup)->name) {
    options_.markup = service::MarkupOf(*input.markup).value();
  }

  bool Run(rows::Reader& source) const {
    TranslationService translator(config_);
    const TranslationOptions prepared = translator.Prepare(options_);
    RememberingReader reader(source, options_.context_sentences);
    // Enough to keep every stream busy while a long row holds up the output.
    const size_t in_flight =
        std::min(std::max(kRowsInFlight, 8 * config_.max_streams), config_.queue_capacity / 2);
    Pipeline<Translation>::Stages stages{in_flight,
                                         !arguments_.input.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) {
      TranslationOptions own = prepared;
      reader.AppendEarlier(own.context);
      return Submit(translator, text, std::move(own));
    };
    if (format_ == Format::kText) return WriteLines(reader, std::move(stages));
    stages.render = [this](const rows::Row& row, const Translation& made) {
      return Render(made, row.text, format_);
    };
    stages.writer = output_.OpenWriter(reader, format_, RowFileOptions());
    return Pipeline<Translation>(std::move(stages)).Run(reader);
  }

 private:
  // Bare translations, a row to a line. A row that has none is an empty line.
  bool WriteLines(rows::Reader& reader, Pipeline<Translation>::Stages stages) const {
    const std::unique_ptr<rows::OutputFile> file = output_.OpenFile();
    file->Begin();
    RowMessages notes;
    rows::RowCounts counts;
    stages.print = [&, terminal = output_.IsTerminal()](const rows::Row& row,
                                                        const Translation& made) {
      const std::string text = HasText(made) ? made.text + "\n" : "\n";
      file->Append(terminal ? Printable(text) : text);
      if (HasText(made) && !made.notes.empty()) notes.Add(row.line, "note: " + JoinedNotes(made));
      if (made.error) return counts.Add(rows::OutcomeOf(made.error));
      // By lines, as the rows of an earlier text file are counted.
      for (const auto line : std::views::split(text, '\n')) {
        if (!rows::IsBlank({line.begin(), line.end()})) ++counts.answered;
      }
    };
    const bool clean = Pipeline<Translation>(std::move(stages)).Run(reader);
    SummarizeNotes(notes);
    const Uninterrupted whole_output;
    return file->Finish(counts) && clean;
  }

  // Stored outputs have these settings' keys and values.
  rows::OutputOptions RowFileOptions() const {
    rows::OutputOptions file{.added_columns = {"translation", "notes", "error"}};
    if (format_ == Format::kJsonLines)
      file.added_columns.insert(file.added_columns.end(), {"source", "target"});
    if (output_.IsStandard()) return file;

    const service::TranslatorIdentity identity = service::IdentityOf(config_, options_);
    const bool local = config_.upstream.empty();
    OrderedJson& settings = file.settings = CommonSettings("translate", arguments_.input.file);
    settings["the model"] = local ? Digest(identity.model) : OrderedJson(identity.model);
    if (local) settings["--precision"] = service::NameOf(config_.precision);
    settings["--generation"] = identity.generation;
    settings["the target (--to)"] = identity.target;
    settings["the source (--from)"] =
        identity.source.empty() ? OrderedJson() : OrderedJson(identity.source);
    settings["the glossary"] = GlossaryDigest();
    settings["--context"] = Digest(options_.context);
    settings["--context-sentences"] = options_.context_sentences;
    settings["--markup"] = markup_name_;
    settings["--sample"] = options_.sampling.temperature > 0;
    settings["--seed"] = options_.sampling.seed;
    settings["--passage-tokens"] = config_.passage_tokens;
    file.find_mismatch = [target = identity.target](const OrderedJson& added) -> std::string {
      if (!added.contains("target") || added["target"] == target) return {};
      return Formatted("has the target {}, and --to is {}", added["target"].dump(), target);
    };
    return file;
  }

  // A pipe cannot be read again.
  OrderedJson GlossaryDigest() const {
    const std::string path = Given(arguments_.command, "--glossary").value_or("");
    if (path.empty()) return nullptr;
    if (!fs::is_regular_file(path)) {
      if (output_.resume)
        Invalid("--resume cannot compare a --glossary that is a pipe; give a file");
      return "a pipe";
    }
    return Digest(service::Sha256(ReadFile(path, fs::file_size(path))));
  }

  const TranslateArguments& arguments_;
  const Output& output_;
  const TranslatorConfig& config_;
  TranslationOptions options_;
  Format format_;
  std::string markup_name_;
};

}  // namespace

int TranslateRows(const TranslateArguments& arguments, const RowInput& input) {
  const Output& output = arguments.output;
  if (output.resume && input.format == Format::kText) {
    Invalid("--resume needs an --output of jsonl or csv, or a document with an --output");
  }
  if (arguments.input.text && input.format == Format::kText && output.IsStandard()) {
    return PrintTranslation(arguments, *arguments.input.text,
                            service::MarkupOf(*input.markup).value());
  }
  return RowTranslation(arguments, input).Run(*input.reader) ? 0 : kFailed;
}

// Only a terminal gets pieces, since a passage that is streamed takes a retry only if that begins
// alike.
int PrintTranslation(const TranslateArguments& arguments, std::string_view text, Markup markup) {
  TranslationService translator(arguments.config);
  service::TranslationCall call{service::Texts::Borrow(text),
                                translator.Prepare(arguments.options)};
  call.options.markup = markup;
  const bool terminal = arguments.output.IsTerminal();
  std::string last;
  const auto print = [&](size_t /*index*/, std::string_view piece) {
    Print(terminal ? Printable(piece) : std::string(piece));
    last = piece;
  };
  if (terminal) call.on_text = print;
  call.whole_passages = !terminal;
  Translation made = std::move(translator.Run(std::move(call)).each[0]);
  if (!HasText(made)) made.notes.clear();
  if (!terminal && HasText(made)) print(0, made.text);
  if (!last.ends_with('\n') && (!made.error || !last.empty())) Print("\n");
  return Conclude(made, text);
}

}  // namespace xiyi::cli
