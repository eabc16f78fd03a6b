// `xiyi translate`. docs/cli.md says when its input is rows, and when a document.
#include <algorithm>
#include <array>
#include <deque>
#include <ranges>

#include "apps/cli/inputs.h"
#include "apps/cli/options.h"
#include "apps/cli/output.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/text_readers.h"
#include "service/identity.h"
#include "service/quality/parallel.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

using rows::InputFormat;
using service::HasText;
using service::TranslationService;

std::optional<Markup> MarkupByExtension(const std::string& path) {
  if (HasExtension(path, {".html", ".htm", ".xhtml"})) return Markup::kHtml;
  if (HasExtension(path, {".xml"})) return Markup::kXml;
  if (HasExtension(path, {".md", ".markdown"})) return Markup::kMarkdown;
  return std::nullopt;
}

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

void Summarize(const RowMessages& notes) {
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
  Summarize(notes);
  if (made.error) Tell(made.error->what());
  return made.error ? kFailed : 0;
}

class Translate {
 public:
  explicit Translate(CLI::App& command) : command_(command) {
    AddTranslationOptions(command);
    GroupOf(command, "Translation")
        .add_flag("--list-languages", list_languages_, "List the targets, and stop");
    input_.AddTo(command, Input::Several::kRefused);
    output_.AddTo(command, {{"text", Format::kText}},
                  "Default: text on a terminal and for a document, else as for extract");
  }

  int Run() {
    config_ = ReadTranslatorConfig(command_);
    options_ = ReadTranslationOptions(command_);
    RefuseToWriteReadFile(command_, config_);
    service::Check(config_);
    if (list_languages_) return ListLanguages();
    ResolveLanguages(command_, config_, options_);
    OpenNamedFile([this] { OpenInput(); });
    if (output_.resume && format_ == Format::kText)
      Invalid("--resume needs an --output of jsonl or csv");

    TranslationService translator(config_);
    const TranslationOptions prepared = translator.Prepare(options_);
    if (document_) {
      return output_.IsTerminal() ? PrintText(translator, document_->text)
                                  : WriteDocument(translator, *document_);
    }
    if (input_.text && format_ == Format::kText && output_.IsStandard())
      return PrintText(translator, *input_.text);
    return TranslateRows(translator, prepared) ? 0 : kFailed;
  }

 private:
  int ListLanguages() const {
    const bool as_json = output_.ChosenFormat() == Format::kJsonLines;
    std::string out;
    for (const auto& [code, english, chinese] : service::LanguagesOf(config_)) {
      out += as_json ? ToJsonLine({{"code", code}, {"name", english}, {"chinese_name", chinese}})
                     : Formatted("{:<8} {:<20} {}", code, english, chinese);
      out += '\n';
    }
    Print(out);
    return 0;
  }

  // `as_text` is whether that is the default, unless the output's name says otherwise.
  Format OutputFormat(bool as_text) const {
    const Format format = output_.ChosenFormat();
    if (format == Format::kPretty) return Format::kText;
    const bool named_as_rows =
        HasExtension(output_.path, {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab", ".xlsm"});
    if (output_.format != Format::kAuto || named_as_rows) return format;
    return as_text || HasExtension(output_.path, {".txt"}) ? Format::kText : format;
  }

  // Sets format_, and either rows_ or document_.
  void OpenInput() {
    const rows::InputOptions& file = input_.file;
    const std::optional<Markup> named = MarkupByExtension(file.path);
    const bool markup_given = Given(command_, "--markup").has_value();
    if (!markup_given) options_.markup = named.value_or(Markup::kText);
    const InputFormat stated = rows::FormatOf(file);
    const bool is_table =
        !file.column.empty() || (stated != InputFormat::kAuto && stated != InputFormat::kText);
    format_ = OutputFormat(false);
    if (file.path.empty() || (is_table && !file.whole)) {
      rows_ = input_.Open();
      return;
    }
    auto lines = std::make_unique<rows::LineSource>(file);
    if (stated == InputFormat::kAuto && !file.whole && !named && rows::StartsWithJson(*lines)) {
      rows_ = rows::ReadJsonLines(std::move(lines), file);
      return;
    }
    const bool is_document = file.whole || named || markup_given;
    format_ = OutputFormat(is_document || !output_.IsStandard());
    if (!is_document && format_ != Format::kText) {
      rows_ = rows::ReadLines(std::move(lines), file);
    } else if (!is_document && IsStream(file.path)) {
      rows_ = rows::ReadEveryLine(std::move(lines), file);
    } else {
      OpenDocument(*lines);
    }
  }

  void OpenDocument(rows::LineSource& source) {
    rows::Document document(source, input_.file, config_.max_text_bytes);
    if (!document.warning.empty()) Warn(document.warning);
    if (format_ != Format::kText) {
      rows_ = OneRow(std::move(document.text), 1);
      return;
    }
    // Only XML can be malformed, and that must be told before a model is downloaded.
    if (options_.markup == Markup::kXml) {
      WithPrefix(input_.file.Name(), [&] { quality::CheckXml(document.text); });
    }
    // Markup may declare its encoding, and so must keep it.
    if (options_.markup == Markup::kText && !document.marked) document.encoding.clear();
    document_ = std::move(document);
  }

  // A document that the engine refuses, as one that is nested too deeply, is a wrong call.
  Translation TranslateWhole(TranslationService& translator, std::string_view text,
                             const std::function<void(size_t, std::string_view)>& on_text) const {
    service::TranslationCall call{service::Texts::Borrow(text), options_};
    call.on_text = on_text;
    call.whole_passages = !output_.IsTerminal();
    Translation made = std::move(translator.Run(std::move(call)).each[0]);
    HideProgress();
    if (document_ && made.error && made.error->code() == ErrorCode::kLimitExceeded) {
      Invalid("{}: {}", input_.file.Name(), made.error->what());
    }
    if (!HasText(made)) made.notes.clear();
    return made;
  }

  // To standard output, with its last line ended. Only a terminal gets it as it is made, since a
  // passage that is streamed takes a retry only if that begins alike.
  int PrintText(TranslationService& translator, std::string_view text) const {
    const bool terminal = output_.IsTerminal();
    std::string last;
    const std::function<void(size_t, std::string_view)> print = [&](size_t /*index*/,
                                                                    std::string_view piece) {
      Print(terminal ? Printable(piece) : std::string(piece));
      last = piece;
    };
    const Translation made = TranslateWhole(translator, text, terminal ? print : nullptr);
    if (!terminal && HasText(made)) print(0, made.text);
    if (!last.ends_with('\n') && !(made.error && last.empty())) Print("\n");
    return Conclude(made, text);
  }

  // Nothing is written until every passage has its answer.
  int WriteDocument(TranslationService& translator, const rows::Document& document) const {
    const std::unique_ptr<rows::OutputFile> file = output_.OpenFile();
    const auto lines = static_cast<double>(std::ranges::count(document.text, '\n') + 1);
    double done = 0;
    const auto progress = [&](size_t /*index*/, std::string_view piece) {
      done += static_cast<double>(std::ranges::count(piece, '\n'));
      ShowProgress("translating", done / lines);
    };
    ShowProgress("translating", 0);
    const Translation made = TranslateWhole(translator, document.text, progress);
    const int status = Conclude(made, document.text);
    if (!HasText(made)) return status;
    const std::string bytes = document.Encode(made.text);
    rows::RowCounts counts;
    if (!rows::IsBlank(made.text)) counts.Add(rows::OutcomeOf(made.error));
    const Uninterrupted whole_document;
    file->Begin();
    file->Append(bytes);
    return file->Finish(counts) ? status : kFailed;
  }

  bool TranslateRows(TranslationService& translator, const TranslationOptions& prepared) const {
    RememberingReader reader(*rows_, options_.context_sentences);
    // Enough to keep every stream busy while a long row holds up the output.
    const size_t in_flight =
        std::min(std::max(kRowsInFlight, 8 * config_.max_streams), config_.queue_capacity / 2);
    Pipeline<Translation>::Stages stages{in_flight, !input_.text && !output_.IsTerminal()};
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
    Summarize(notes);
    const Uninterrupted whole_output;
    return file->Finish(counts) && clean;
  }

  // Stored outputs have these settings' keys and values.
  rows::OutputOptions RowFileOptions() const {
    constexpr std::array kMarkups = {"text", "html", "xml", "markdown", "mdx"};
    rows::OutputOptions file{.added_columns = {"translation", "notes", "error"}};
    if (format_ == Format::kJsonLines)
      file.added_columns.insert(file.added_columns.end(), {"source", "target"});
    if (output_.IsStandard()) return file;

    const service::TranslatorIdentity identity = service::IdentityOf(config_, options_);
    const bool local = config_.upstream.empty();
    OrderedJson& settings = file.settings = CommonSettings("translate", input_.file);
    settings["the model"] = local ? Digest(identity.model) : OrderedJson(identity.model);
    if (local) settings["--precision"] = service::NameOf(config_.precision);
    settings["--generation"] = identity.generation;
    settings["the target (--to)"] = identity.target;
    settings["the source (--from)"] =
        identity.source.empty() ? OrderedJson() : OrderedJson(identity.source);
    settings["the glossary"] = GlossaryDigest();
    settings["--context"] = Digest(options_.context);
    settings["--context-sentences"] = options_.context_sentences;
    settings["--markup"] = kMarkups.at(static_cast<size_t>(options_.markup));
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
    const std::string path = Given(command_, "--glossary").value_or("");
    if (path.empty()) return nullptr;
    if (!fs::is_regular_file(path)) {
      if (output_.resume)
        Invalid("--resume cannot compare a --glossary that is a pipe; give a file");
      return "a pipe";
    }
    return Digest(service::Sha256(ReadFile(path, fs::file_size(path))));
  }

  const CLI::App& command_;
  Input input_;
  Output output_;
  bool list_languages_ = false;

  TranslatorConfig config_;
  TranslationOptions options_;
  Format format_ = Format::kText;  // kText, kJsonLines or kCsv.
  std::unique_ptr<rows::Reader> rows_;
  std::optional<rows::Document> document_;
};

}  // namespace

Runner SetUpTranslate(CLI::App& command) { return SetUp<Translate>(command); }

}  // namespace xiyi::cli
