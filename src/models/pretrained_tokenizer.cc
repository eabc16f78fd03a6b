#include "models/pretrained_tokenizer.h"

#include "models/tokenizers/pipeline.h"
#include "models/tokenizers/saved_tokenizer.h"

namespace xiyi::models {

size_t PackPretrainedTokenizer(const fs::path& folder, std::string_view model_type, bool lower_case,
                               PackWriter& writer) {
  const std::string tables = text::CompileSavedTokenizer(folder, model_type, lower_case);
  writer.Add("tokenizer.pipeline", tables);
  return text::Pipeline(tables).size();
}

PretrainedTokenizer ReadPretrainedTokenizer(const Pack& pack) {
  const auto pipeline = std::make_shared<const text::Pipeline>(pack.Bytes("tokenizer.pipeline"));
  const auto [before, between, after, second_has_own_type] = pipeline->framing();
  return {pipeline, {before, between, after, second_has_own_type}};
}

}  // namespace xiyi::models
