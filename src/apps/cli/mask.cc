// `xiyi mask`.
#include <algorithm>
#include <future>

#include "apps/cli/inputs.h"
#include "apps/cli/options.h"
#include "apps/cli/output.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "service/identity.h"
#include "service/masking.h"

namespace xiyi::cli {
namespace {

// A reader's messages may quote the input: a row that is no JSON, or one taken for the header.
std::string WithoutQuotations(std::string message) {
  constexpr std::string_view kNotJson = "is not valid JSON";
  const size_t json = message.find(kNotJson);
  if (json != std::string::npos) message.resize(json + kNotJson.size());
  const size_t first = message.find('"');
  if (first != std::string::npos) message.replace(first, message.rfind('"') - first + 1, "\"…\"");
  return message;
}

template <typename Read>
auto ReadWithoutQuoting(const Read& read) try {
  return read();
} catch (const Error& error) {
  throw Error(error.code(), WithoutQuotations(error.what()));
}

// Of each row's fields it leaves the line's number and the columns that the user keeps. Any other
// may be personal too.
class KeptColumnsReader final : public rows::Reader {
 public:
  KeptColumnsReader(const Input& input, const std::vector<std::string>& kept)
      : reader_(ReadWithoutQuoting([&] { return input.Open(); })), columns_{"line"} {
    const std::vector<std::string>& all = reader_->columns();
    const std::string& column = input.file.column;
    // A row of JSON may have any of the fields that --column lists.
    std::vector<std::string> texts = {column.empty() && all.empty() ? "text" : column, "turns"};
    for (const std::string_view part : rows::SplitColumnList(column)) {
      if (all.empty()) texts.emplace_back(part);
    }
    for (const size_t index : rows::FindTextColumns(all, column)) texts.push_back(all[index]);
    for (const auto& sheet : reader_->sheets()) {
      std::ranges::copy(sheet->text_columns, std::back_inserter(texts));
    }
    for (const std::string& name : kept) {
      if (rows::FindName(texts, name)) {
        Invalid("--keep cannot name {}, which holds the text that is masked", name);
      }
      if (!all.empty() && !rows::FindName(all, name))
        Invalid("--keep: there is no column {}", name);
      if (std::ranges::count(columns_.begin() + 1, columns_.end(), name) == 0)
        columns_.push_back(name);
    }
    while (std::ranges::count(columns_, columns_.front()) > 1) columns_.front() += '_';
  }

  bool Next(rows::Row& row) override {
    if (!ReadWithoutQuoting([&] { return reader_->Next(row); })) return false;
    row.error = WithoutQuotations(std::move(row.error));
    row.warning = WithoutQuotations(std::move(row.warning));
    const OrderedJson fields =
        std::exchange(row.fields, {{columns_.front(), std::max<size_t>(row.line, 1)}});
    std::vector<std::string> names;
    for (const auto& field : fields.items()) names.push_back(field.key());
    if (names.size() > columns_.size() && !std::exchange(told_, true)) {
      Tell("other columns are left out, since they are not masked; --keep copies those it names");
    }
    // Where a separator has split the text, its pieces are in the other columns.
    const bool split = !reader_->columns().empty() && names.size() > reader_->columns().size();
    if (split && columns_.size() > 1) rows::AddNote(row.warning, "its kept columns are left empty");
    if (split || !row.error.empty()) return true;
    for (const std::string& name : std::span(columns_).subspan(1)) {
      if (const auto found = rows::FindName(names, name)) row.fields[name] = fields[names[*found]];
    }
    return true;
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return reader_->FractionRead(); }

 private:
  std::unique_ptr<rows::Reader> reader_;
  std::vector<std::string> columns_;
  bool told_ = false;
};

class Mask {
 public:
  explicit Mask(CLI::App& command) : command_(command) {
    MaskOptions options;
    AddFlags(command, "Masking", service::FieldsOf(options))
        .get_option("--kinds")
        ->type_name("LIST");
    input_.AddTo(command, Input::Several::kRefused);
    GroupOf(command, "Files")
        .add_option("--keep", kept_, "Columns to copy unmasked, with commas between. Default: none")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->needs(command.get_option("--input"));
    output_.AddTo(command, {{"text", Format::kText}},
                  "Default: text on a terminal and for a .txt file, else as for extract");
    AddAnalyzerOptions(command);
  }

  int Run() {
    const Config config = ReadRunConfig(command_);
    RefuseOwnModel(command_, config);
    MaskOptions options;
    ApplyFlags(command_, service::FieldsOf(options));
    const Format format = OutputFormat();
    if (format == Format::kText && (output_.resume || !kept_.empty())) {
      Invalid("{} needs an --output of jsonl or csv", output_.resume ? "--resume" : "--keep");
    }
    if (output_.resume && InputStamp().is_null()) {
      Invalid("--resume needs an --input that is a file, since the output cannot show its texts");
    }
    input_.file.transcripts = true;
    input_.file.adds_transcript = false;
    const bool copies = format == Format::kText && !InputStamp().is_null();
    if (copies) ReadPlainTextAsOne();
    KeptColumnsReader reader(input_, kept_);

    service::AnalysisService analyzer(config, {.texts_at_once = kRowsInFlight});
    Pipeline<Masked>::Stages stages{analyzer.texts_at_once(),
                                    !input_.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) {
      const service::Masking masking{
          copies ? service::CutAtLineEnds(text, analyzer.max_text_bytes()) : service::Texts(text),
          options};
      auto [done, future] = service::Promise<service::Analyses>();
      analyzer.Submit(masking.CallFor(analyzer), std::move(done));
      return std::async(std::launch::deferred, [masking, analyses = std::move(future)]() mutable {
        return masking.OfWhole(analyses.get());
      });
    };
    if (format == Format::kText) return WriteTexts(reader, std::move(stages)) ? 0 : kFailed;
    stages.render = [](const rows::Row& /*row*/, const Masked& made) {
      return service::MaskedJson(made);
    };
    rows::OutputOptions file{.added_columns = {"masked", "spans", "error"}, .adds_text = false};
    if (!output_.IsStandard()) file.settings = Settings(config, options);
    file.find_mismatch = [](const OrderedJson& /*added*/) {
      return "has no record of the input that it was made from";
    };
    stages.writer = output_.OpenWriter(reader, format, std::move(file));
    return Pipeline<Masked>(std::move(stages)).Run(reader) ? 0 : kFailed;
  }

 private:
  Format OutputFormat() const {
    const Format format = output_.ChosenFormat();
    const bool named = output_.format == Format::kAuto && HasExtension(output_.path, {".txt"});
    return format == Format::kPretty || named ? Format::kText : format;
  }

  // So a name is hidden in all its lines, and a pseudonym means one value.
  void ReadPlainTextAsOne() {
    // Masking a text takes many times its size in memory.
    constexpr size_t kMostBytes = size_t{128} << 20;
    if (fs::file_size(input_.file.path) > kMostBytes) {
      if (!input_.file.whole) Tell("the input has over 128 MiB, so each row is masked by itself");
      return;
    }
    input_.file.conversation = true;
    // A byte of another encoding may take three in UTF-8.
    input_.file.max_row_bytes = 3 * kMostBytes;
  }

  // A row that failed is an empty line.
  bool WriteTexts(rows::Reader& reader, Pipeline<Masked>::Stages stages) const {
    const std::unique_ptr<rows::OutputFile> file = output_.OpenFile();
    file->Begin();
    rows::RowCounts counts;
    stages.print = [&](const rows::Row& /*row*/, const Masked& made) {
      const std::string text = made.text.ends_with('\n') ? made.text : made.text + "\n";
      file->Append(output_.IsTerminal() ? Printable(text) : text);
      counts.Add(rows::OutcomeOf(made.error));
    };
    const bool clean = Pipeline<Masked>(std::move(stages)).Run(reader);
    const Uninterrupted whole_output;
    return file->Finish(counts) && clean;
  }

  // Tells one input from another. A digest would let a hidden number be found by trying them all.
  OrderedJson InputStamp() const {
    const std::string& path = input_.file.path;
    std::error_code ignored;
    if (path == "-" || !fs::is_regular_file(path, ignored)) return nullptr;
    return Formatted("{} bytes at {}", fs::file_size(path),
                     fs::last_write_time(path).time_since_epoch().count());
  }

  OrderedJson Settings(const Config& config, const MaskOptions& options) const {
    const service::AnalyzerIdentity identity = service::IdentityOf(config);
    OrderedJson settings = CommonSettings("mask", input_.file);
    settings["the input"] = InputStamp();
    settings["--sheet"] = Digest(input_.file.sheet);
    settings["--whole"] = input_.file.whole;
    settings["--style"] = service::NameOf(options.style);
    OrderedJson& kinds = settings["--kinds"];
    for (const MaskKind kind : options.kinds) kinds.push_back(service::NameOf(kind));
    settings["--threshold"] = options.threshold ? OrderedJson(*options.threshold) : OrderedJson();
    settings["--keep"] = Digest(ToJsonLine(kept_));
    settings["the model"] = Digest(identity.model);
    settings["the adapter"] = Digest(identity.adapter);
    settings["--precision"] =
        service::NamesGpu(config.device) ? "a GPU's" : service::NameOf(config.precision);
    settings["--window"] = config.extract_window;
    return settings;
  }

  const CLI::App& command_;
  Input input_;
  Output output_;
  std::vector<std::string> kept_;
};

}  // namespace

Runner SetUpMask(CLI::App& command) { return SetUp<Mask>(command); }

}  // namespace xiyi::cli
