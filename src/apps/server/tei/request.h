#pragma once

#include "apps/server/handlers.h"
#include "service/prediction.h"

namespace xiyi::server {

// What a request to any of text-embeddings-inference's routes says. As there, a field that is
// unknown or another route's is ignored.
struct TeiRequest {
  // How `inputs` is written: "a", ["a", "b"], or [["a"], ["b", "c"]].
  enum class Form { kAbsent, kString, kStrings, kLists };

  std::string model;
  Form form = Form::kAbsent;
  std::vector<std::optional<std::string>> inputs;
  std::vector<std::optional<std::string>> pairs;  // With kLists, one for each of `inputs`.

  std::optional<std::string> query;
  std::vector<std::optional<std::string>> texts;
  bool return_text = false;

  PredictOptions options;

  // Hugging Face's Inference API has "parameters", and its client always sends them.
  bool has_parameters = false;
  size_t top_k = 0;
  std::optional<Scoring> function_to_apply;
};

TeiRequest ReadTeiRequest(const HttpCall& call);

}  // namespace xiyi::server
