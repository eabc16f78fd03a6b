// OpenAI's /v1/chat/completions and /v1/models.
#include <ctime>
#include <mutex>

#include "base/json_string.h"
#include "kserve/generating.h"
#include "server/chat_call.h"
#include "server/immersive.h"
#include "server/stop_filter.h"
#include "server/translation_handlers.h"
#include "server/translation_service.h"

namespace xiyi::server {
namespace {

struct Usage {
  size_t prompt_tokens = 0;
  size_t output_tokens = 0;
};

// A reply, streamed or whole. One caller at a time.
class Completion {
 public:
  Completion(std::shared_ptr<http::Exchange> exchange, const ChatCall& call, std::string_view model)
      : exchange_(std::move(exchange)),
        stream_(call.stream),
        include_usage_(call.include_usage),
        opening_(Formatted(R"({{"id":{},"object":"chat.completion{}","created":{},"model":{},)",
                           JsonString("chatcmpl-" + exchange_->request.id), stream_ ? ".chunk" : "",
                           std::time(nullptr), JsonString(model))) {}

  void Add(std::string_view piece) {
    if (!stream_) {
      text_ += piece;
    } else if (!piece.empty()) {
      Begin();
      SendChunk(R"("content":)" + JsonString(piece));
    }
  }

  // "length" is the one reason by which clients keep a text and know that it is not whole.
  void End(bool incomplete, const Usage& usage) {
    const std::string_view reason = incomplete ? R"("length")" : R"("stop")";
    const std::string counts = Formatted(
        R"("usage":{{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{}}})",
        usage.prompt_tokens, usage.output_tokens, usage.prompt_tokens + usage.output_tokens);
    if (!stream_) {
      const std::string message = R"({"role":"assistant","content":)" + JsonString(text_) + "}";
      return RespondInTime(
          *exchange_,
          {200, Formatted(R"({}"choices":[{{"index":0,"message":{},"finish_reason":{}}}],{}}})",
                          opening_, message, reason, counts)});
    }
    Begin();
    SendChunk("", reason);
    if (include_usage_) exchange_->SendEvent(opening_ + R"("choices":[],)" + counts + "}");
    exchange_->Respond({200, std::string(kLastEvent)});
  }

  void Fail(const Error& error) { RespondWith(kserve::Failure(error), *exchange_); }

 private:
  // Not before there is text, so that a request which fails at once gets its own status.
  void Begin() {
    if (!std::exchange(begun_, true)) SendChunk(R"("role":"assistant","content":"")");
  }

  void SendChunk(std::string_view delta, std::string_view reason = "null") {
    exchange_->SendEvent(
        Formatted(R"({}"choices":[{{"index":0,"delta":{{{}}},"finish_reason":{}}}]}})", opening_,
                  delta, reason));
  }

  const std::shared_ptr<http::Exchange> exchange_;
  const bool stream_;
  const bool include_usage_;
  const std::string opening_;
  std::string text_;
  bool begun_ = false;
};

// Puts paragraphs, which are translated at once, back in their order. Safe from any thread.
class Paragraphs {
 public:
  Paragraphs(std::shared_ptr<Completion> completion, std::vector<std::string> separators)
      : completion_(std::move(completion)),
        separators_(std::move(separators)),
        texts_(separators_.size()) {}

  void Add(size_t index, Translation translation) {
    const std::scoped_lock lock(mutex_);
    usage_.prompt_tokens += translation.prompt_tokens;
    usage_.output_tokens += translation.output_tokens;
    incomplete_ = incomplete_ || translation.error.has_value();
    texts_[index] = std::move(translation.text);
    for (; next_ < texts_.size() && texts_[next_]; ++next_) {
      completion_->Add(texts_[next_].value_or("") + separators_[next_]);
    }
  }

  void End(const std::optional<Error>& error) {
    const std::scoped_lock lock(mutex_);
    error ? completion_->Fail(*error) : completion_->End(incomplete_, usage_);
  }

 private:
  const std::shared_ptr<Completion> completion_;
  const std::vector<std::string> separators_;
  std::mutex mutex_;
  std::vector<std::optional<std::string>> texts_;
  size_t next_ = 0;
  Usage usage_;
  bool incomplete_ = false;
};

void TranslateAfresh(const HttpCall& call, ImmersivePrompt prompt, const Sampling& sampling,
                     const std::shared_ptr<Completion>& completion) {
  TranslationJob job{{}, {.target = std::move(prompt.target), .sampling = sampling}};
  job.options.deadline = ArmDeadline(call, std::nullopt);
  job.options.cancelled = Abandonment(call);
  job.all_or_nothing = true;
  std::vector<std::string> separators;
  for (ImmersivePrompt::Paragraph& paragraph : prompt.paragraphs) {
    job.texts.emplace_back(std::move(paragraph.text));
    job.markups.push_back(paragraph.markup);
    separators.push_back(std::move(paragraph.separator));
  }
  const auto paragraphs = std::make_shared<Paragraphs>(completion, std::move(separators));
  job.on_answer = [paragraphs](size_t index, const auto& /*text*/, Translation translation) {
    paragraphs->Add(index, std::move(translation));
  };
  job.done = [paragraphs](const std::optional<Error>& error) { paragraphs->End(error); };
  TranslationOf(call).Submit(std::move(job));
}

size_t DefaultCap(const ChatCall& asked, const generation::Generator& generator) {
  // So much already has the highest cap.
  constexpr size_t kMostBytesCounted = 32 << 10;
  std::string prompt;
  for (const generation::Message& message : asked.messages) {
    prompt.append(message.content, 0, kMostBytesCounted - prompt.size());
  }
  return kserve::DefaultMaxTokens(generator.CountTokens(prompt));
}

void Generate(const HttpCall& call, ChatCall asked, const std::shared_ptr<Completion>& completion) {
  TranslationService& service = TranslationOf(call);
  generation::Request request;
  request.max_tokens =
      asked.max_tokens ? *asked.max_tokens : DefaultCap(asked, service.engine().generator());
  request.messages = std::move(asked.messages);
  request.sampling = asked.sampling;
  request.deadline = ArmDeadline(call, std::nullopt);
  request.cancelled = Abandonment(call);
  const bool piecewise = asked.stream || !asked.stops.empty();
  const auto filter = std::make_shared<StopFilter>(std::move(asked.stops));
  if (piecewise) {
    request.on_text = [completion, filter](std::string_view piece) {
      completion->Add(filter->Add(piece));
      return !filter->stopped();
    };
  }
  service.Generate(std::move(request), [=](const generation::Reply& reply) {
    if (reply.error) return completion->Fail(*reply.error);
    completion->Add(piecewise ? filter->held() : reply.text);
    completion->End(reply.finish == generation::Finish::kLength && !filter->stopped(),
                    {reply.prompt_tokens, reply.output_tokens});
  });
}

std::string ModelObject(const HttpCall& call) {
  return R"({"id":)" + JsonString(TranslationOf(call).engine().generator().name()) +
         R"(,"object":"model","created":0,"owned_by":"xiyi"})";
}

}  // namespace

http::Response OpenAiRefusal(int status, std::string_view message) {
  std::string_view type = status < 500 ? "invalid_request_error" : "server_error";
  if (status == 429) type = "rate_limit_error";
  http::Response response = http::ErrorResponse(status, message);
  response.body =
      Formatted(R"({{"error":{{"message":{},"type":"{}","param":null,"code":{}}}}})",
                JsonString(message), type, status == 401 ? R"("invalid_api_key")" : "null");
  return response;
}

void Chat(const HttpCall& call) {
  const std::string& model = TranslationOf(call).engine().generator().name();
  ChatCall asked = ReadChatCall(std::exchange(call.exchange->request.body, {}));
  const auto completion = std::make_shared<Completion>(call.exchange, asked, model);
  if (std::optional<ImmersivePrompt> prompt = ReadImmersivePrompt(asked.messages)) {
    return TranslateAfresh(call, std::move(*prompt), asked.sampling, completion);
  }
  Generate(call, std::move(asked), completion);
}

void ListModels(const HttpCall& call) {
  call.exchange->Respond({200, R"({"object":"list","data":[)" + ModelObject(call) + "]}"});
}

// As in a chat, the one model answers to any name.
void DescribeModel(const HttpCall& call) { call.exchange->Respond({200, ModelObject(call)}); }

}  // namespace xiyi::server
