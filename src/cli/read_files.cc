#include "cli/read_files.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/cache_folder.h"
#include "base/error.h"
#include "cli/row_io.h"
#include "cli/settings.h"
#include "rows/output_file.h"

namespace xiyi::cli {
namespace {

constexpr const char* kStandardInput = "/dev/stdin";
constexpr const char* kStandardOutput = "/dev/stdout";

struct NamedFile {
  const char* role;
  fs::path path;
};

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
                                 "vocab.txt",
                                 "pytorch_model.bin",
                                 "model.safetensors.index.json"};
  const std::string name = file.filename();
  return std::ranges::find(kNames, name) != kNames.end() ||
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
  if (path.find("/nlp_deberta_rex-uninlu") != std::string::npos) return HasModelFileName(real);
  const size_t dash = path.find_last_not_of("0123456789abcdef");
  return dash != std::string::npos && path[dash] == '-' &&
         path.size() - dash - 1 == kPackHashDigits &&
         path.starts_with(fs::weakly_canonical(CacheFolder(config.cache_dir)).string());
}

std::vector<NamedFile> FilesRead(const Arguments& arguments, const Config& config) {
  const auto rows = [](const std::string& path) { return path == "-" ? kStandardInput : path; };
  std::vector<NamedFile> files = {{"the input file", rows(arguments.input.path)},
                                  {"the --test file", rows(arguments.test_file)},
                                  {"the task file", rows(arguments.task_file.value_or(""))},
                                  {"the schema", rows(arguments.schema.value_or(""))},
                                  {"the glossary", rows(arguments.glossary_file)},
                                  {"the configuration", arguments.config_file},
                                  {"the adapter", arguments.adapter.value_or(config.adapter)}};
  if (arguments.labelled && !arguments.HasTask()) {
    for (const std::string& labelled : {arguments.input.path, arguments.test_file}) {
      if (labelled.empty()) continue;
      files.push_back({"the task file", fs::path(labelled).replace_extension(".task.txt")});
      files.push_back({"the schema", fs::path(labelled).replace_extension(".schema.json")});
    }
  }
  std::error_code ignored;
  for (const fs::path& file :
       fs::directory_iterator(arguments.model.value_or(config.model), ignored)) {
    if (HasModelFileName(file)) files.push_back({"a file of the model", file});
  }
  return files;
}

}  // namespace

void RefuseToWriteReadFile(const Arguments& arguments) {
  const bool named = !WritesToStandardOutput(arguments);
  const fs::path output = named ? arguments.output : kStandardOutput;
  std::vector<fs::path> written = {output};
  if (named) {
    std::error_code ignored;
    for (const fs::path& beside : rows::FilesBeside(fs::weakly_canonical(output, ignored))) {
      written.push_back(beside);
    }
  }
  const Config config = ReadConfigFile(arguments);
  const std::vector<NamedFile> read = FilesRead(arguments, config);
  for (const fs::path& file : written) {
    const auto refuse = [&](const char* role) {
      Fail(ErrorCode::kInvalidArgument, "{} is {}; choose another --output",
           named ? file.string() : "standard output", role);
    };
    for (const auto& [role, path] : read) {
      if (IsSameRegularFile(file, path)) refuse(role);
    }
    if (IsCachedModelFile(file, config)) refuse("a file of a cached model");
  }
}

}  // namespace xiyi::cli
