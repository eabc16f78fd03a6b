#include "analysis/heads/request.h"

#include <array>

#include "analysis/heads/framing.h"
#include "base/error.h"

namespace xiyi::analysis::heads {
namespace {

// As commands, routes and methods are named.
std::string_view NameOf(JobKind job) {
  constexpr std::array kNames = {"classify", "extract", "embed", "rerank"};
  return kNames[static_cast<size_t>(job)];
}

bool CanRank(const ModelInfo& info) {
  return info.labels.size() == 1 || (info.labels.size() == 2 && info.scoring != Scoring::kNone);
}

void CheckJob(const ModelInfo& info, JobKind job) {
  const auto refuse = [&](std::string_view kind, std::string_view jobs) {
    Invalid("{} is {}; use {}, not {}", info.name, kind, jobs, NameOf(job));
  };
  if (info.kind == ModelKind::kEmbedder) {
    if (job != JobKind::kEmbed) {
      refuse("a model with no classifier: an embedder, which gives a vector for each text",
             "embed");
    }
  } else if (info.kind == ModelKind::kTokenClassifier) {
    if (job != JobKind::kExtract) refuse("a token classifier, which finds entities", "extract");
  } else if (job == JobKind::kExtract || job == JobKind::kEmbed) {
    refuse("a sequence classifier, which scores a whole text or pair",
           CanRank(info) ? "classify or rerank" : "classify");
  } else if (job == JobKind::kRerank && !CanRank(info)) {
    refuse(Formatted("a sequence classifier with {} outputs, and ranking needs one score or two "
                     "classes",
                     info.labels.size()),
           "classify");
  }
}

void CheckOptions(const ModelInfo& info, JobKind job, const PredictOptions& options) {
  const auto refuse_if = [&](bool given, std::string_view option) {
    if (given) Invalid("{} does not apply to {}", option, NameOf(job));
  };
  refuse_if(options.raw_scores && (job == JobKind::kExtract || job == JobKind::kEmbed),
            "raw_scores");
  if (job != JobKind::kEmbed) {
    refuse_if(options.prompt.has_value(), "prompt");
    refuse_if(!options.prompt_name.empty(), "prompt_name");
    refuse_if(options.normalize, "normalize");
    refuse_if(options.dimensions > 0, "dimensions");
    return refuse_if(options.token_states, "token_states");
  }
  refuse_if(options.threshold.has_value(), "threshold");
  refuse_if(options.top > 0, "top");
  if (options.prompt && !options.prompt_name.empty()) {
    Invalid("give prompt or prompt_name, not both");
  }
  if (options.token_states && (options.normalize || options.dimensions > 0)) {
    Invalid("normalize and dimensions apply to a text's vector, not to token_states");
  }
  if (options.dimensions > info.dimensions) {
    Invalid("dimensions must be at most {}, which {} gives, not {}", info.dimensions, info.name,
            options.dimensions);
  }
}

std::string PromptOf(const ModelInfo& info, const PredictOptions& options) {
  constexpr size_t kLongestQuote = 100;
  if (options.prompt) return *options.prompt;
  const bool named = !options.prompt_name.empty();
  const auto found = info.prompts.find(named ? options.prompt_name : info.default_prompt_name);
  if (found != info.prompts.end()) return found->second;
  if (!named) return "";
  std::string names;
  for (const auto& [name, prompt] : info.prompts) (names += ' ') += name;
  Invalid("{} has no prompt named \"{}\"; {}{}", info.name,
          options.prompt_name.substr(0, kLongestQuote),
          names.empty() ? "it has none, so give the text as prompt" : "its prompts are:", names);
}

std::vector<text::Token> SharedTokens(const models::FineTunedModel& model, std::string_view what,
                                      std::string_view text) {
  if (text.size() > kMaxSharedBytes) {
    Fail(ErrorCode::kLimitExceeded, "the {} has {} bytes; the limit is {}", what, text.size(),
         kMaxSharedBytes);
  }
  return model.tokenizer.text->Encode(text);
}

}  // namespace

Request::Request(const models::FineTunedModel& weights, const kernels::Kernels& arithmetic,
                 JobKind kind, PredictOptions chosen, std::string_view asked)
    : model(weights), kernels(arithmetic), job(kind), options(std::move(chosen)) {
  CheckJob(model.info, job);
  CheckOptions(model.info, job, options);
  if (job == JobKind::kExtract) tags = ReadTags(model.info.labels);
  if (job == JobKind::kRerank) query = SharedTokens(model, "query", asked);
  if (job == JobKind::kEmbed) prompt = PromptOf(model.info, options);
  if (prompt.empty()) return;
  const size_t tokens = SharedTokens(model, "prompt", prompt).size();
  if (tokens >= RoomForText(model)) {
    Fail(ErrorCode::kLimitExceeded,
         "the prompt has {} tokens, and so leaves no room for a text in the {} that {} reads",
         tokens, model.info.max_tokens, model.info.name);
  }
  if (!model.pools_prompt) unpooled = model.tokenizer.framing.before.size() + tokens;
}

void CheckCut(const Request& request, std::string_view what, size_t tokens, size_t room) {
  if (request.options.truncate || tokens <= room) return;
  Fail(ErrorCode::kLimitExceeded,
       "{} is longer than the {} tokens for which {} has room, and truncate is false", what, room,
       request.model.info.name);
}

}  // namespace xiyi::analysis::heads
