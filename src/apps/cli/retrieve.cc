// `xiyi embed` and `rerank`.
#include "apps/cli/predict.h"
#include "base/error.h"

namespace xiyi::cli {
namespace {

class Retrieve {
 public:
  Retrieve(CLI::App& command, PredictionJob job) : command_(command), job_(job) {
    input_.takes_several_texts = true;
    input_.AddTo(command);
    input_.file.transcripts = true;
    output_.takes_workbooks = true;
    output_.AddTo(command, {}, kFormatsWithWorkbooks);
    AddPredictOptions(command, job);
    if (job == PredictionJob::kRerank) {
      command.add_option("--top", "Give only this many rows for each query, best first")
          ->type_name("NUMBER");
    }
    AddOwnModelOptions(command);
  }

  int Run() {
    const bool embeds = job_ == PredictionJob::kEmbed;
    if (!embeds && !Given(command_, "--query") && !Given(command_, "--query-column")) {
      Invalid("give the query with --query, or each row's own with --query-column");
    }
    const Config config = ReadRunConfig(command_);
    if (service::TakesTasks(config)) {
      Invalid(
          "{} needs --model with {}, since {} only extracts and classifies", NameOf(job_),
          embeds ? "an embedding model, such as intfloat/e5-small-v2"
                 : "a cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2",
          config.model.empty() || config.model == "default" ? "the default model" : config.model);
    }
    return PredictRows(command_, config, job_, input_, output_);
  }

 private:
  const CLI::App& command_;
  PredictionJob job_;
  Input input_;
  Output output_;
};

}  // namespace

Runner SetUpEmbed(CLI::App& command) { return SetUp<Retrieve>(command, PredictionJob::kEmbed); }
Runner SetUpRerank(CLI::App& command) { return SetUp<Retrieve>(command, PredictionJob::kRerank); }

}  // namespace xiyi::cli
