// write_tiny_models FOLDER writes each tiny model into a folder under FOLDER. With a MODEL_TYPE
// after it, only the five TinyBerts of that type are written, as MODEL_TYPE-classifier and so on.
#include "support/tiny_bert.h"
#include "support/tiny_gguf.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using xiyi::testing::TinyBert;
  if (argc != 2 && argc != 3) return 2;
  const std::filesystem::path folder = argv[1];
  const std::string type = argc == 3 ? argv[2] : "bert";
  for (const auto& [kind, suffix] : {std::pair{TinyBert::Kind::kClassifier, "-classifier"},
                                     {TinyBert::Kind::kMultiLabel, "-multi-label"},
                                     {TinyBert::Kind::kReranker, "-reranker"},
                                     {TinyBert::Kind::kTagger, "-tagger"},
                                     {TinyBert::Kind::kEmbedder, "-embedder"}}) {
    TinyBert(kind, type).Write(folder / (type + suffix));
  }
  if (argc == 3) return 0;
  xiyi::testing::TinyModel::Adapted().Write(folder / "adapted");
  xiyi::testing::TinyModel::Rex().Write(folder / "rex");
  xiyi::testing::TinyDecoder().Write(folder / "hunyuan");
  xiyi::testing::TinyGguf("hunyuan-dense", {"Q4_K", "Q6_K"})
      .Write(folder / "gguf/tiny-Q4_K_M.gguf");
  xiyi::testing::TinyGguf("hunyuan-dense", {"Q8_0"}).Write(folder / "gguf/tiny-Q8_0.gguf");
}
