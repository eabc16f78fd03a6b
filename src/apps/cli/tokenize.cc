// `xiyi tokenize`.
#include "apps/cli/answer_forms.h"
#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "service/identity.h"

namespace xiyi::cli {
namespace {

class Tokenize {
 public:
  explicit Tokenize(CLI::App& command) : command_(command) {
    input_.AddTo(command);
    output_.AddTo(command, {{"rex", Format::kRex}}, "Default: pretty on a terminal, else jsonl");
    AddAnalyzerOptions(command);
  }

  int Run() const {
    const Config config = ReadRunConfig(command_);
    const Format format = output_.ChosenFormat();
    if (format == Format::kCsv) Invalid("tokenize writes no CSV");
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    std::optional<service::PredictionService> own_model;
    std::optional<service::AnalysisService> analyzer;
    if (NamesOwnModel(command_, config)) {
      own_model.emplace(config);
    } else {
      analyzer.emplace(config);
    }

    Pipeline<Tokens>::Stages stages{.show_progress = !input_.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) {
      return std::async(std::launch::deferred, [&, text]() -> Tokens {
        try {
          return {own_model ? own_model->Tokenize(text) : analyzer->Tokenize(text), std::nullopt};
        } catch (const Error& error) {
          return {{}, error};
        }
      });
    };
    stages.print = [](const rows::Row& row, const Tokens& made) {
      Print(Describe(row.text, made));
    };
    stages.render = [](const rows::Row& row, const Tokens& made) {
      return TokensJson(row.text, made);
    };
    if (format != Format::kPretty) {
      rows::OutputOptions file{.added_columns = {"ids", "offsets", "tokens", "error"},
                               .settings = CommonSettings("tokenize", input_.file)};
      if (!output_.IsStandard()) {
        file.settings["the model"] =
            Digest(own_model ? own_model->info().version : service::IdentityOf(config).model);
      }
      stages.writer = output_.OpenWriter(*reader, format, std::move(file));
    }
    return Pipeline<Tokens>(std::move(stages)).Run(*reader) ? 0 : kFailed;
  }

 private:
  CLI::App& command_;
  Input input_;
  Output output_;
};

}  // namespace

Runner SetUpTokenize(CLI::App& command) { return SetUp<Tokenize>(command); }

}  // namespace xiyi::cli
