#include "runtime/generation/local_generator.h"

#include "base/error.h"
#include "base/text/unicode.h"
#include "runtime/generation/stream.h"
#include "runtime/scheduling/batcher.h"

namespace xiyi::generation {
namespace {

// More than any token has, so a longer prompt is refused before it is tokenised.
constexpr size_t kMostBytesOfAToken = 256;

size_t Threads(const TranslatorConfig& config) {
  return config.threads > 0 ? config.threads : ReadTopology().UsableCores();
}

models::LanguageModel Load(const TranslatorConfig& config, kernels::Isa isa) {
  kernels::Device device(isa, Threads(config));
  return models::LoadLanguageModel(config, device);
}

size_t Pages(const TranslatorConfig& config, const nn::DecoderShape& shape) {
  // No more are ever in use, and those of a tiny model would be millions.
  const size_t most = config.max_streams * CeilDiv(shape.positions, kPageTokens);
  if (config.kv_cache_bytes < shape.PageBytes()) {
    Invalid("kv_cache_bytes must be at least {} for this model, not {}", shape.PageBytes(),
            config.kv_cache_bytes);
  }
  return std::min(config.kv_cache_bytes / shape.PageBytes(), most);
}

// One worker, with all the threads: a step is bound by reading the weights, which a second worker
// would only read again.
std::vector<std::vector<scheduling::Worker>> OneWorker(std::unique_ptr<scheduling::Runner> runner) {
  std::vector<std::vector<scheduling::Worker>> groups(1);
  groups[0].push_back({std::move(runner)});
  return groups;
}

}  // namespace

struct LocalGenerator::State {
  State(const TranslatorConfig& config, std::function<Clock::time_point()> step_clock)
      : isa(kernels::ChooseIsa(config.instruction_set)),
        model(Load(config, isa)),
        chat_template(model.tokenizer, model.end_tokens),
        decoder{model,
                chat_template,
                PagePool(Pages(config, shape), shape.PageBytes()),
                config.max_streams,
                std::max(config.batch_tokens, config.max_streams),
                config.draft_tokens},
        batcher({}, OneWorker(std::make_unique<StreamRunner>(decoder, isa, Threads(config),
                                                             std::move(step_clock)))) {}

  void CheckIds(std::span<const int32_t> ids) const {
    for (const int32_t id : ids) {
      if (id >= 0 && static_cast<size_t>(id) < shape.vocabulary) continue;
      Invalid("the token id {} is not from 0 to {}", id, shape.vocabulary - 1);
    }
  }

  std::shared_ptr<Stream> Open(Request request) {
    Check(request.sampling);
    CheckRange("max_tokens", request.max_tokens, 1, SIZE_MAX);
    const size_t context = std::min(shape.positions, decoder.pool.size() * kPageTokens);
    const auto too_long = [&](const std::string& size) {
      Fail(ErrorCode::kLimitExceeded,
           "the prompt has {}, and {} has room for {} tokens with the reply", size,
           context == shape.positions ? "the model" : "the KV cache (--kv-cache-mb)", context);
    };
    size_t bytes = 0;
    for (const Message& message : request.messages) bytes += message.content.size();
    if (bytes > context * kMostBytesOfAToken) too_long(Formatted("{} bytes", bytes));

    std::vector<int32_t> prompt =
        request.messages.empty() ? std::move(request.ids) : chat_template.Apply(request.messages);
    if (prompt.empty()) Invalid("the prompt is empty");
    if (prompt.size() >= context) too_long(Formatted("{} tokens", prompt.size()));
    CheckIds(prompt);
    request.max_tokens = std::min(request.max_tokens, context - prompt.size());
    request.messages.clear();
    return std::make_shared<Stream>(decoder, std::move(prompt), std::move(request));
  }

  const kernels::Isa isa;
  const models::LanguageModel model;
  const nn::DecoderShape& shape = model.decoder.shape;
  const ChatTemplate chat_template;
  DecoderState decoder;
  scheduling::Batcher batcher;  // Last, so that it stops first.
};

LocalGenerator::LocalGenerator(const TranslatorConfig& config,
                               std::function<Clock::time_point()> step_clock)
    : state_(std::make_unique<State>(config, std::move(step_clock))) {}

LocalGenerator::~LocalGenerator() = default;

const std::string& LocalGenerator::name() const { return state_->model.name; }

std::string LocalGenerator::root() const { return state_->model.aliases; }

size_t LocalGenerator::CountTokens(std::string_view text) const {
  return state_->model.tokenizer.Ids(text).size();
}

Counts LocalGenerator::counts() const {
  const DecoderState& decoder = state_->decoder;
  return {decoder.steps,         decoder.prompt_tokens,  decoder.cached_prompt_tokens,
          decoder.output_tokens, decoder.guessed_tokens, decoder.accepted_tokens};
}

void LocalGenerator::Submit(Request request, Done done) {
  CallContext context = request.context;
  std::shared_ptr<Stream> stream;
  try {
    stream = state_->Open(std::move(request));
  } catch (...) {
    return done({.error = CurrentError()});
  }
  const auto finish = [stream, done = std::move(done)](std::optional<Error> error) {
    stream->reply().error = std::move(error);
    done(std::move(stream->reply()));
  };
  state_->batcher.Submit({stream->Run(), std::move(context), finish});
}

void LocalGenerator::Close() { state_->batcher.Close(); }

std::string LocalGenerator::Decode(std::span<const int32_t> ids) const {
  state_->CheckIds(ids);
  std::string bytes;
  for (const int32_t id : ids) bytes += state_->model.tokenizer.BytesOf(id);
  return text::ToValidUtf8(bytes);
}

}  // namespace xiyi::generation
