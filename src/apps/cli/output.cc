#include "apps/cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "apps/cli/console.h"
#include "apps/cli/inputs.h"
#include "base/cache_folder.h"
#include "base/error.h"
#include "service/identity.h"

namespace xiyi::cli {
namespace {

rows::OutputFile::OnBeside TellIfLeftBeside(const std::string& output, const char* advice) {
  return [output, advice](const fs::path& beside) {
    SetExitMessage(beside.empty() ? ""
                                  : Formatted("{} is kept as it was; what this run made is in {}{}",
                                              output, beside.string(), advice));
  };
}

// A terminal or a socket may be both read and written.
bool IsSameRegularFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

bool HasModelFileName(const fs::path& file) {
  constexpr std::array kNames = {"config.json",
                                 "generation_config.json",
                                 "tokenizer.json",
                                 "tokenizer_config.json",
                                 "special_tokens_map.json",
                                 "added_tokens.json",
                                 "vocab.txt",
                                 "vocab.json",
                                 "merges.txt",
                                 "spm.model",
                                 "sentencepiece.bpe.model",
                                 "modules.json",
                                 "sentence_bert_config.json",
                                 "config_sentence_transformers.json",
                                 "pytorch_model.bin",
                                 "model.safetensors.index.json"};
  const std::string name = file.filename();
  return std::ranges::find(kNames, name) != kNames.end() || HasExtension(name, {".gguf"}) ||
         (name.ends_with(".safetensors") &&
          (name.starts_with("model") || name.find("-of-") != std::string::npos));
}

// Which of a cache's files a run needs is known only once its model is loaded, so all count.
bool IsCachedModelFile(const fs::path& file, const Config& config) {
  constexpr size_t kPackHashDigits = 32;
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  const std::string path = real;
  if (path.find("/models--") != std::string::npos) return true;  // Hugging Face's.
  for (const char* modelscope : {"/nlp_deberta_rex-uninlu", "/snapshots/master/"}) {
    if (path.find(modelscope) != std::string::npos) return HasModelFileName(real);
  }
  const size_t dash = path.find_last_not_of("0123456789abcdef");
  return dash != std::string::npos && path[dash] == '-' &&
         path.size() - dash - 1 == kPackHashDigits &&
         path.starts_with(fs::weakly_canonical(CacheFolder(config.cache_dir)).string());
}

std::vector<std::string> InputsOf(const CLI::App& command) {
  const CLI::Option* input = command.get_option_no_throw("--input");
  return input != nullptr ? input->results() : std::vector<std::string>();
}

// Even if it is not there yet, a later run would read it.
bool IsDocumentOfInputFolder(const CLI::App& command, const fs::path& file) {
  std::error_code ignored;
  const std::string real = fs::weakly_canonical(fs::absolute(file, ignored), ignored);
  return HasExtension(real, {".txt", ".md", ".markdown", ".docx", ".srt", ".vtt"}) &&
         std::ranges::any_of(InputsOf(command), [&](const std::string& path) {
           return fs::is_directory(path, ignored) &&
                  real.starts_with((fs::canonical(path, ignored) / "").native());
         });
}

void AddFilesRead(const CLI::App& command, const Config& config, std::vector<NamedFile>& files) {
  for (const auto& [flag, role] : {std::pair("--test", "the --test file"),
                                   {"--tasks", "the file of named tasks"},
                                   {"--task-file", "the task file"},
                                   {"--schema", "the schema"},
                                   {"--glossary", "the glossary"},
                                   {"--config", "the configuration"}}) {
    const std::string path = Given(command, flag).value_or("");
    files.push_back({role, path == "-" ? "/dev/stdin" : path});
  }
  for (const std::string& path : InputsOf(command)) {
    files.push_back({"the input file", path == "-" ? "/dev/stdin" : path});
  }
  files.push_back({"the adapter", config.adapter});
  files.push_back({"the file of named tasks", config.tasks});
  std::error_code ignored;
  const auto add_if_of_model = [&](const fs::path& file) {
    if (HasModelFileName(file)) files.push_back({"a file of the model", file});
  };
  files.push_back({"the model", config.model});
  // A folder may have a GGUF file's type after it.
  const bool whole = fs::exists(config.model, ignored);
  const std::string folder = whole ? config.model : config.model.substr(0, config.model.rfind(':'));
  for (const fs::path& file : fs::directory_iterator(folder, ignored)) {
    add_if_of_model(file);
    // sentence-transformers keeps a module in a folder, such as 1_Pooling.
    std::ranges::for_each(fs::directory_iterator(file, ignored), add_if_of_model);
  }
}

}  // namespace

void Output::AddTo(CLI::App& command, std::vector<std::pair<std::string, Format>> formats,
                   const std::string& help) {
  CLI::App& files = GroupOf(command, "Files");
  CLI::Option* output = files.add_option("--output", path, "Default: stdout");
  files.add_flag("--resume", resume, "Continue --output, and retry its failed rows")->needs(output);
  formats.insert(
      formats.begin(),
      {{"pretty", Format::kPretty}, {"jsonl", Format::kJsonLines}, {"csv", Format::kCsv}});
  AddChoice(files, "--format", format, formats, help);
}

bool Output::IsTerminal() const { return IsStandard() && isatty(STDOUT_FILENO) != 0; }

Format Output::ChosenFormat() const {
  if (HasExtension(path, {".xlsx", ".xls"}) && !takes_workbooks) {
    Invalid(
        "only extract, classify, embed and rerank write workbooks; Excel opens a .csv --output");
  }
  if (HasExtension(path, {".xls"})) Invalid("xiyi writes no .xls; name the --output .xlsx or .csv");
  if (HasExtension(path, {".xlsx"})) {
    if (format != Format::kAuto) Invalid("an .xlsx --output is a workbook, and takes no --format");
    return Format::kWorkbook;
  }
  if (format == Format::kPretty && !path.empty()) {
    Invalid("--format pretty is for the screen; --output takes jsonl or csv");
  }
  if (format != Format::kAuto) return format;
  if (IsTerminal()) return Format::kPretty;
  return HasExtension(path, {".csv"}) ? Format::kCsv : Format::kJsonLines;
}

std::unique_ptr<rows::OutputFile> Output::OpenFile() const {
  return std::make_unique<rows::OutputFile>(IsStandard() ? "" : path, TellIfLeftBeside(path, ""));
}

std::unique_ptr<rows::Writer> Output::OpenWriter(const rows::Reader& reader, Format chosen,
                                                 rows::OutputOptions options) const {
  using rows::OutputFormat;
  options.path = path;
  options.format = chosen == Format::kCsv ? OutputFormat::kCsv : OutputFormat::kJsonLines;
  options.input_columns = reader.columns();
  options.resume = resume;
  options.on_warning = Warn;
  options.on_beside = TellIfLeftBeside(path, ", and --resume continues it");
  return rows::OpenWriter(options);
}

// A table's output does not show which of its columns was read.
OrderedJson CommonSettings(const char* subcommand, const rows::InputOptions& input) {
  return {{"the command", subcommand},
          {"--column", input.column.empty() ? OrderedJson() : OrderedJson(input.column)}};
}

OrderedJson Digest(std::string_view content) {
  constexpr size_t kDigits = 16;
  if (content.empty()) return nullptr;
  return "#" + service::Sha256(content).substr(0, kDigits);
}

void RefuseToWriteReadFile(const CLI::App& command, const Config& config,
                           std::vector<NamedFile> others) {
  const Output output{Given(command, "--output").value_or("")};
  const bool named = !output.IsStandard();
  std::vector<fs::path> written = {named ? output.path : "/dev/stdout"};
  if (named) {
    std::error_code ignored;
    std::ranges::copy(rows::FilesBeside(fs::weakly_canonical(output.path, ignored)),
                      std::back_inserter(written));
  }
  AddFilesRead(command, config, others);
  const std::optional<std::string> saved = Given(command, "--save-examples");
  if (saved) {
    for (const auto& [role, path] : others) {
      if (!IsSameRegularFile(*saved, path)) continue;
      Invalid("{} is {}; choose another --save-examples", *saved, role);
    }
  }
  for (const ExampleFile& examples : NamedExampleFiles(command)) {
    others.push_back({"a file of examples", examples.path});
  }
  for (const fs::path& file : written) {
    const auto refuse = [&](const char* role) {
      Invalid("{} is {}; choose another --output", named ? file.string() : "standard output", role);
    };
    for (const auto& [role, path] : others) {
      if (IsSameRegularFile(file, path)) refuse(role);
    }
    if (IsDocumentOfInputFolder(command, file)) refuse("a document of the input folder");
    if (saved && IsSameFile(file, *saved)) refuse("the file of --save-examples");
    if (IsCachedModelFile(file, config)) refuse("a file of a cached model");
  }
}

void RefuseToWriteReadFile(const CLI::App& command, const TranslatorConfig& config,
                           std::vector<NamedFile> others) {
  Config folders;
  folders.model = config.model;
  RefuseToWriteReadFile(command, folders, std::move(others));
}

Config ReadRunConfig(const CLI::App& command, std::vector<NamedFile> others) {
  Config config = ReadConfig(command);
  RefuseToWriteReadFile(command, config, std::move(others));
  config.tasks.clear();
  return config;
}

}  // namespace xiyi::cli
