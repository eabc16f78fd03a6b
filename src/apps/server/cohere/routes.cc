// Cohere's /v1/rerank and /v2/rerank, which Jina and vLLM speak too.
#include <algorithm>

#include "apps/server/own_models.h"
#include "base/json_string.h"
#include "service/options.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;

std::vector<std::optional<std::string>> ReadDocuments(json::Value list) {
  std::vector<std::optional<std::string>> texts;
  for (json::Value item : json::Expect(list.get_array(), "documents", "an array")) {
    const size_t index = texts.size();
    if (IsString(item)) {
      AddText(json::String(item, "a document"), texts);
      continue;
    }
    json::ForEachMember(
        json::Expect(item.get_object(), "each of documents", "a string or an object with a text"),
        [&](std::string_view key, json::Value value) {
          if (key == "text") AddText(json::String(value, "a document's text"), texts);
        });
    if (texts.size() != index + 1) Invalid("document {} must have one text", index);
  }
  return texts;
}

void CheckRankFields(json::Value list) {
  for (json::Value item : json::Expect(list.get_array(), "rank_fields", "an array")) {
    if (json::String(item, "each of rank_fields") == "text") continue;
    Invalid("rank_fields other than text are not supported by xiyi");
  }
}

struct RerankReply {
  std::string operator()(const service::Predictions& made) const {
    const std::vector<size_t> order = Ranking(made);
    const auto result = [&](size_t rank) {
      const size_t index = order[rank];
      const Prediction& each = made.each[index];
      OrderedJson entry = {{"index", index}, {"relevance_score", Relevance(each.score)}};
      if (return_documents) entry["document"]["text"] = *made.texts[index];
      if (each.tokens_cut > 0) entry["tokens_cut"] = each.tokens_cut;
      return entry;
    };
    const size_t tokens = TokensRead(made);
    OrderedJson meta = {{"tokens", {{"input_tokens", tokens}}}};
    // Of all documents, since one that was cut may have missed the top for that reason.
    const size_t cut =
        made.each.size() - std::ranges::count(made.each, 0U, &Prediction::tokens_cut);
    if (cut > 0) {
      meta["warnings"].push_back(Formatted(
          "{} of the documents had to be cut to fit the model's {} tokens", cut, max_tokens));
    }
    return Formatted(R"({{"id":{0},"model":{1},"results":{2},)"
                     R"("usage":{{"prompt_tokens":{3},"total_tokens":{3}}},"meta":{4}}})",
                     JsonString(id), JsonString(model),
                     JsonArray(top > 0 ? std::min(top, order.size()) : order.size(), result),
                     tokens, ToJsonLine(meta));
  }

  std::string id;
  bool return_documents;
  size_t top = 0;  // 0 means all.
  std::string model{};
  size_t max_tokens = 0;
};

}  // namespace

// Cohere's clients read "message", and vLLM's "error".
http::Response CohereRefusal(int status, std::string_view message) {
  http::Response response = OpenAiRefusal(status, message);
  response.body.insert(1, Formatted(R"("message":{},)", JsonString(message)));
  return response;
}

void Rerank(const HttpCall& call) {
  const http::Request& request = call.exchange->request;
  service::PredictionCall job{service::PredictionJob::kRerank, service::Texts()};
  job.options.raw_scores = true;
  RerankReply reply{.id = request.id, .return_documents = request.path.starts_with("/v1")};
  std::string name;
  std::optional<std::string> query;
  bool has_documents = false;
  std::map<std::string, size_t> cut_at;
  const service::Fields fields = {{"model", &name},
                                  {"top_n", &reply.top},
                                  {"return_documents", &reply.return_documents},
                                  {"truncate", &job.options.truncate},
                                  {"truncation", &job.options.truncate}};
  ReadMembers(call.TakeBody(), fields + service::CallFieldsOf(job.options, request.received),
              [&](std::string_view key, json::Value value) {
                if (key == "query") {
                  query = json::String(value, key);
                } else if (key == "documents") {
                  job.texts = service::Texts(ReadDocuments(value));
                  has_documents = true;
                } else if (key == "rank_fields") {
                  CheckRankFields(value);
                } else if (key == "max_tokens_per_doc" || key == "truncate_prompt_tokens") {
                  cut_at[std::string(key)] = Whole(value, key, -1, INT32_MAX);
                } else if (key != "user" && key != "max_chunks_per_doc") {
                  RefuseUnlessUnused(key, value);
                }
              });
  const OwnModel model = ChooseModel(call.services, name, {&job.job, 1}, UnknownName::kIgnore);
  if (!query || !has_documents) Invalid("give query and documents");
  for (const auto& [field, length] : cut_at) CheckCutLength(field, length, model->info());
  job.query = std::move(*query);
  reply.model = model->name();
  reply.max_tokens = model->info().max_tokens;
  Predict(call, *model, std::move(job), kserve::FailedText::kFailsCall, std::move(reply));
}

}  // namespace xiyi::server
