// OpenAI's /v1/embeddings.
#include "apps/server/own_models.h"
#include "base/json_string.h"
#include "service/options.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;

enum class Encoding { kFloat, kBase64 };

std::vector<std::optional<std::string>> ReadEmbeddingInput(json::Value input) {
  std::vector<std::optional<std::string>> texts;
  if (IsString(input)) return {std::string(json::String(input, "input"))};
  for (json::Value item : json::Expect(input.get_array(), "input", "a string or an array")) {
    const json::Type type = item.type();
    if (type == json::Type::number || type == json::Type::array) {
      Invalid(
          "input holds token ids, which only the tokenizer that made them can read; send text. In "
          "LangChain, set check_embedding_ctx_length=False on OpenAIEmbeddings");
    }
    AddText(json::String(item, "each of input"), texts);
  }
  return texts;
}

// Of little-endian floats.
void AppendFloatBytes(std::span<const float> values, std::string& json) {
  AppendBase64({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, json);
}

std::string EmbeddingsJson(const std::string& model, Encoding encoding,
                           const service::Predictions& made) {
  std::string body = R"({"object":"list","data":[)";
  for (size_t i = 0; i < made.each.size(); ++i) {
    const Prediction& each = made.each[i];
    body += Formatted(R"({}{{"object":"embedding","index":{},"embedding":)", i > 0 ? "," : "", i);
    (encoding == Encoding::kBase64 ? AppendFloatBytes : AppendFloats)(each.embedding, body);
    if (each.tokens_cut > 0) body += Formatted(R"(,"tokens_cut":{})", each.tokens_cut);
    body += '}';
  }
  body += Formatted(R"(],"model":{0},"usage":{{"prompt_tokens":{1},"total_tokens":{1}}}}})",
                    JsonString(model), TokensRead(made));
  return body;
}

}  // namespace

// OpenAI's clients know only 400 for an input that is too long.
http::Response EmbeddingsRefusal(int status, std::string_view message) {
  return OpenAiRefusal(status == 413 ? 400 : status, message);
}

void Embeddings(const HttpCall& call) {
  service::PredictionCall job{service::PredictionJob::kEmbed, service::Texts()};
  PredictOptions& options = job.options;
  options.normalize = true;
  options.truncate = call.services.auto_truncate;
  std::string name;
  std::string user;
  Encoding encoding = Encoding::kFloat;
  std::optional<size_t> cut_at;
  const service::Fields fields = {
      {"model", &name},
      {"encoding_format", service::Field::Choice(&encoding, {"float", "base64"})},
      {"user", &user},
      {"prompt_name", &options.prompt_name},
      {"truncate", &options.truncate}};
  ReadMembers(call.TakeBody(),
              fields + service::CallFieldsOf(options, call.exchange->request.received),
              [&](std::string_view key, json::Value value) {
                if (key == "input") {
                  job.texts = service::Texts(ReadEmbeddingInput(value));
                } else if (key == "dimensions") {
                  options.dimensions = Whole(value, key, 1, INT32_MAX);
                } else if (key == "truncate_prompt_tokens") {
                  cut_at = Whole(value, key, -1, INT32_MAX);
                } else {
                  RefuseUnlessUnused(key, value);
                }
              });
  const OwnModel model = ChooseModel(call.services, name, {&job.job, 1}, UnknownName::kIgnore);
  if (job.texts.size() == 0) Invalid("give input, a string or an array of at least one");
  if (cut_at) {
    CheckCutLength("truncate_prompt_tokens", *cut_at, model->info());
    options.truncate = true;
  }
  Predict(call, *model, std::move(job), kserve::FailedText::kFailsCall,
          std::bind_front(EmbeddingsJson, model->name(), encoding));
}

}  // namespace xiyi::server
