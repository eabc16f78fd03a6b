// OpenAI's /v1/chat/completions and /v1/models.
#include <algorithm>
#include <ctime>

#include "apps/server/handlers.h"
#include "apps/server/http/encoding.h"
#include "apps/server/openai/request.h"
#include "apps/server/own_models.h"

namespace xiyi::server {
namespace {

// Ends a text, which comes in pieces, before the first of some strings.
class StopFilter {
 public:
  explicit StopFilter(std::vector<std::string> stops) : stops_(std::move(stops)) {}

  // Returns what is now sure to be part of the text.
  std::string Add(std::string_view piece) {
    if (stopped_) return {};
    held_ += piece;
    // The stop that ends first counts, so that the text does not depend on its pieces.
    size_t stop_end = std::string::npos;
    size_t sure = held_.size();
    for (const std::string& stop : stops_) {
      const size_t at = held_.find(stop);
      if (at == std::string::npos || at + stop.size() >= stop_end) continue;
      stop_end = at + stop.size();
      sure = at;
      stopped_ = true;
    }
    for (size_t at = 0; !stopped_ && at < sure; ++at) {
      const std::string_view rest = std::string_view(held_).substr(at);
      const auto begun = [rest](const std::string& stop) { return stop.starts_with(rest); };
      if (std::ranges::any_of(stops_, begun)) sure = at;
    }
    std::string text = held_.substr(0, sure);
    held_.erase(0, stopped_ ? std::string::npos : sure);
    return text;
  }

  bool stopped() const { return stopped_; }
  // What may be the beginning of a stop. It is part of the text if no more comes.
  const std::string& held() const { return held_; }

 private:
  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

struct Usage {
  size_t prompt_tokens = 0;
  size_t output_tokens = 0;
};

// A reply, streamed or whole. One caller at a time.
class Completion {
 public:
  Completion(const HttpCall& call, const ChatCall& asked)
      : call_(call),
        stream_(asked.stream),
        include_usage_(asked.include_usage),
        json_{{"id", "chatcmpl-" + call.exchange->request.id},
              {"object", stream_ ? "chat.completion.chunk" : "chat.completion"},
              {"created", std::time(nullptr)},
              {"model", call.Translator().model_name()}} {}

  void Add(std::string_view piece) {
    if (!stream_) {
      text_ += piece;
    } else if (!piece.empty()) {
      Begin();
      SendChunk({{"content", piece}});
    }
  }

  // "length" is the one reason by which clients keep a text and know that it is not whole.
  void End(bool incomplete, const Usage& usage) {
    const char* reason = incomplete ? "length" : "stop";
    if (stream_) {
      Begin();
      SendChunk(OrderedJson::object(), reason);
      json_["choices"].clear();
    } else {
      SetChoice("message", {{"role", "assistant"}, {"content", std::move(text_)}}, reason);
    }
    json_["usage"] = {{"prompt_tokens", usage.prompt_tokens},
                      {"completion_tokens", usage.output_tokens},
                      {"total_tokens", usage.prompt_tokens + usage.output_tokens}};
    if (!stream_) return call_.SendTimed({200, ToJsonLine(json_)});
    if (include_usage_) call_.exchange->SendEvent(ToJsonLine(json_));
    call_.exchange->Respond({200, std::string(kLastEvent)});
  }

 private:
  // Not before there is text, so that a request which fails at once gets its own status.
  void Begin() {
    if (!std::exchange(begun_, true)) SendChunk({{"role", "assistant"}, {"content", ""}});
  }

  void SendChunk(OrderedJson delta, OrderedJson reason = nullptr) {
    SetChoice("delta", std::move(delta), std::move(reason));
    call_.exchange->SendEvent(ToJsonLine(json_));
  }

  void SetChoice(const char* key, OrderedJson content, OrderedJson reason) {
    OrderedJson& choice = json_["choices"][0];
    choice["index"] = 0;
    choice[key] = std::move(content);
    choice["finish_reason"] = std::move(reason);
  }

  const HttpCall call_;
  const bool stream_;
  const bool include_usage_;
  OrderedJson json_;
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
    const MutexLock lock(mutex_);
    usage_.prompt_tokens += translation.prompt_tokens;
    usage_.output_tokens += translation.output_tokens;
    incomplete_ = incomplete_ || translation.error.has_value();
    texts_[index] = std::move(translation.text);
    for (; next_ < texts_.size() && texts_[next_]; ++next_) {
      completion_->Add(texts_[next_].value_or("") + separators_[next_]);
    }
  }

  void End() {
    const MutexLock lock(mutex_);
    completion_->End(incomplete_, usage_);
  }

 private:
  const std::shared_ptr<Completion> completion_;
  const std::vector<std::string> separators_;
  Mutex mutex_;
  std::vector<std::optional<std::string>> texts_ XIYI_GUARDED_BY(mutex_);
  size_t next_ XIYI_GUARDED_BY(mutex_) = 0;
  Usage usage_ XIYI_GUARDED_BY(mutex_);
  bool incomplete_ XIYI_GUARDED_BY(mutex_) = false;
};

void TranslateParagraphs(const HttpCall& call, ImmersivePrompt prompt, const Sampling& sampling,
                         const std::shared_ptr<Completion>& completion) {
  std::vector<std::optional<std::string>> texts;
  std::vector<Markup> markups;
  std::vector<std::string> separators;
  for (ImmersivePrompt::Paragraph& paragraph : prompt.paragraphs) {
    texts.emplace_back(std::move(paragraph.text));
    markups.push_back(paragraph.markup);
    separators.push_back(std::move(paragraph.separator));
  }
  const auto paragraphs = std::make_shared<Paragraphs>(completion, std::move(separators));
  service::TranslationCall job{.texts = service::Texts(std::move(texts)),
                               .options = {.target = prompt.target, .sampling = sampling},
                               .markups = std::move(markups),
                               .all_or_nothing = true,
                               .on_answer = std::bind_front(&Paragraphs::Add, paragraphs)};
  job.caller = call.Attach(job.options);
  call.Translator().Submit(std::move(job), [=](const service::Translations& made) {
    if (made.error) return call.Send(*made.error);
    call.services.executor.Dispatch(made.texts.bytes(), [paragraphs] { paragraphs->End(); });
  });
}

void Generate(const HttpCall& call, ChatCall asked, const std::shared_ptr<Completion>& completion) {
  service::ChatRequest& request = asked.request;
  request.context.client = call.Attach(request.context).client;
  const bool piecewise = asked.stream || !asked.stops.empty();
  const auto filter = std::make_shared<StopFilter>(std::move(asked.stops));
  if (piecewise) {
    request.on_text = [completion, filter](std::string_view piece) {
      completion->Add(filter->Add(piece));
      return !filter->stopped();
    };
  }
  call.Translator().Chat(std::move(request), [=](service::ChatReply reply) {
    if (reply.error) return call.Send(*reply.error);
    const size_t cost = reply.text.size();
    call.services.executor.Dispatch(cost, [=, reply = std::move(reply)] {
      completion->Add(piecewise ? filter->held() : reply.text);
      completion->End(reply.finish == service::ChatFinish::kLength && !filter->stopped(),
                      {reply.prompt_tokens, reply.output_tokens});
    });
  });
}

OrderedJson ModelObject(std::string_view name) {
  return {{"id", name}, {"object", "model"}, {"created", 0}, {"owned_by", "xiyi"}};
}

OrderedJson ModelObject(const kserve::PredictorServable& model) {
  OrderedJson object = ModelObject(model.name());
  object.update(service::ModelInfoJson(model.info()));
  return object;
}

}  // namespace

http::Response OpenAiRefusal(int status, std::string_view message) {
  std::string_view type = status < 500 ? "invalid_request_error" : "server_error";
  if (status == 429) type = "rate_limit_error";
  http::Response response = http::ErrorResponse(status, message);
  const OrderedJson code = status == 401 ? OrderedJson("invalid_api_key") : OrderedJson();
  response.body = ToJsonLine(
      {{"error", {{"message", message}, {"type", type}, {"param", nullptr}, {"code", code}}}});
  return response;
}

void Chat(const HttpCall& call) {
  call.Translator();
  ChatCall asked = ReadChatCall(call.TakeBody());
  const auto completion = std::make_shared<Completion>(call, asked);
  if (std::optional<ImmersivePrompt> prompt = ReadImmersivePrompt(asked.request.messages)) {
    return TranslateParagraphs(call, std::move(*prompt), asked.request.sampling, completion);
  }
  Generate(call, std::move(asked), completion);
}

// The translator comes first, since chat clients take the first.
void ListModels(const HttpCall& call) {
  const std::vector<OwnModel> own = OwnModels(call.services);
  OrderedJson models = OrderedJson::array();
  if (call.services.translation != nullptr || own.empty()) {
    models.push_back(ModelObject(call.Translator().model_name()));
  }
  for (const OwnModel& model : own) models.push_back(ModelObject(*model));
  call.Send({{"object", "list"}, {"data", std::move(models)}});
}

// As in a chat, the translator answers to any name that is no other model's.
void DescribeModel(const HttpCall& call) {
  const std::string name = http::PercentDecode(call.model);
  const std::vector<OwnModel> own = OwnModels(call.services);
  const auto named = std::ranges::find(own, name, &kserve::Servable::name);
  if (named != own.end()) return call.Send(ModelObject(**named));
  if (call.services.translation == nullptr && !own.empty()) {
    Fail(ErrorCode::kNotFound, "the model \"{}\" is not served; see /v1/models",
         name.substr(0, 100));
  }
  call.Send(ModelObject(call.Translator().model_name()));
}

}  // namespace xiyi::server
