// Users' own models, from their folders to the encoder's output.
#include <gmock/gmock.h>

#include "base/format.h"
#include "kernels/each_isa.h"
#include "models/fine_tuned_model.h"
#include "models/packed_encoder.h"
#include "models/plain_math.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_bert.h"

namespace xiyi::testing {
namespace {

using BertKind = TinyBert::Kind;

// BERT and its relatives as their definitions read, in doubles, from an embedder's tensors.
class PlainBert {
 public:
  explicit PlainBert(const TinyBert& model) : model_(model), type_(model.config["model_type"]) {}

  std::vector<Vector> States(const nn::Sequence& sequence) const {
    std::vector<Vector> states;
    for (size_t i = 0; i < sequence.size(); ++i) {
      Vector x =
          Row("word", sequence.ids[i]) + Row("position", i + (type_.ends_with("roberta") ? 2 : 0));
      const int types = model_.config.value("type_vocab_size", 0);
      if (types > 0)
        x = x + Row("token_type", types > 1 && i >= sequence.second_type_begin ? 1 : 0);
      if (type_ == "ernie") x = x + Row("task_type", 0);
      states.push_back(Norm("embeddings.LayerNorm", x));
    }
    for (int layer = 0; layer < 2; ++layer) states = Layer(layer, states);
    return states;
  }

 private:
  Vector Row(std::string_view table, size_t row) const {
    return RowOf(model_.weights.at(Formatted("embeddings.{}_embeddings.weight", table)), row);
  }

  Vector Linear(const std::string& name, const Vector& x) const {
    return Times(model_.weights.at(name + ".weight"), x) +
           RowOf(model_.weights.at(name + ".bias"), 0);
  }

  Vector Norm(const std::string& name, const Vector& x) const {
    Vector y = Standardized(x, model_.config.value("layer_norm_eps", 1e-12));
    std::ranges::transform(y, model_.weights.at(name + ".weight").values, y.begin(),
                           std::multiplies());
    return y + RowOf(model_.weights.at(name + ".bias"), 0);
  }

  std::vector<Vector> Layer(int layer, std::vector<Vector> states) const {
    constexpr size_t kHead = 32;
    const auto name = [&](const char* usual, const char* distilled) {
      return type_ == "distilbert" ? Formatted("transformer.layer.{}.{}", layer, distilled)
                                   : Formatted("encoder.layer.{}.{}", layer, usual);
    };
    std::vector<Vector> keys, values;
    for (const Vector& x : states) {
      keys.push_back(Linear(name("attention.self.key", "attention.k_lin"), x));
      values.push_back(Linear(name("attention.self.value", "attention.v_lin"), x));
    }
    for (Vector& x : states) {
      const Vector query = Linear(name("attention.self.query", "attention.q_lin"), x);
      Vector context(x.size());
      for (size_t head = 0; head < x.size(); head += kHead) {
        double sum = 0;
        for (size_t j = 0; j < keys.size(); ++j) {
          const double score =
              std::inner_product(&query[head], &query[head] + kHead, &keys[j][head], 0.0);
          const double weight = std::exp(score / std::sqrt(kHead));
          sum += weight;
          for (size_t c = head; c < head + kHead; ++c) context[c] += weight * values[j][c];
        }
        for (size_t c = head; c < head + kHead; ++c) context[c] /= sum;
      }
      x = Norm(name("attention.output.LayerNorm", "sa_layer_norm"),
               x + Linear(name("attention.output.dense", "attention.out_lin"), context));
      Vector inner = Linear(name("intermediate.dense", "ffn.lin1"), x);
      if (model_.config.value("hidden_act", "") == "relu") {
        for (double& value : inner) value = std::max(value, 0.0);
      } else {
        inner = Gelu(inner);
      }
      x = Norm(name("output.LayerNorm", "output_layer_norm"),
               x + Linear(name("output.dense", "ffn.lin2"), inner));
    }
    return states;
  }

  const TinyBert& model_;
  std::string type_;
};

nn::Sequence RandomPair(Random& random, size_t tokens) {
  std::vector<int32_t> ids(tokens);
  for (int32_t& id : ids) id = static_cast<int32_t>(5 + random.Below(300));
  nn::Sequence sequence;
  const nn::TokenRange all = sequence.Append(ids, 0);
  sequence.segments.push_back({all, {all}});
  sequence.Read(all);
  sequence.second_type_begin = tokens / 2;
  return sequence;
}

class FineTunedTest : public kernels::EachIsa {
 protected:
  models::FineTunedModel Load(const TinyBert& tiny, Precision precision = Precision::kFp32) {
    fs::remove_all(folder_.path());
    Config config = tiny.Write(folder_.path());
    config.precision = precision;
    return models::LoadFineTunedModel(config, device_);
  }

  // The relative error of the states of a batch.
  double ErrorOf(const TinyBert& tiny, const models::FineTunedModel& model) {
    Random random(3);
    const std::array sequences = {RandomPair(random, 64), RandomPair(random, 2),
                                  RandomPair(random, 17)};
    nn::LabelStates labels;
    const float* actual =
        nn::Encode(device_, model.encoder,
                   std::array{sequences.data(), &sequences[1], &sequences[2]}, labels)
            .first;
    double error = 0;
    double length = 0;
    for (const nn::Sequence& sequence : sequences) {
      for (const Vector& state : PlainBert(tiny).States(sequence)) {
        for (const double expected : state) {
          error += std::pow(*actual++ - expected, 2);
          length += expected * expected;
        }
      }
    }
    return std::sqrt(error / length);
  }

  void ExpectRefused(const std::function<void(TinyBert&)>& change, const std::string& cause,
                     BertKind kind = BertKind::kEmbedder) {
    TinyBert tiny(kind);
    change(tiny);
    EXPECT_THAT([&] { Load(tiny); }, FailsWith(ErrorCode::kModel, cause));
  }

  TemporaryFolder folder_;
};
RUN_ON_EACH_ISA(FineTunedTest);

size_t Fp32Matrices(const nn::Encoder& encoder) {
  size_t count = 0;
  for (const nn::Layer& layer : encoder.layers) {
    for (const models::LayerMatrix& matrix : models::kLayerMatrices) {
      if ((layer.*matrix.member).format == kernels::WeightFormat::kFloats) ++count;
    }
  }
  return count;
}

TEST_P(FineTunedTest, EachTypeAgreesWithThePlainDefinition) {
  for (const char* type : {"bert", "roberta", "xlm-roberta", "ernie", "distilbert"}) {
    SCOPED_TRACE(type);
    TinyBert tiny(BertKind::kEmbedder, type);
    if (tiny.config["model_type"] == "ernie") tiny.config["hidden_act"] = "relu";
    EXPECT_LT(ErrorOf(tiny, Load(tiny)), 1e-5);
    const models::FineTunedModel int8 = Load(tiny, Precision::kInt8);
    EXPECT_EQ(Fp32Matrices(int8.encoder), 0);
    EXPECT_LT(ErrorOf(tiny, int8), 0.05);
  }
}

TEST_P(FineTunedTest, AMatrixThatInt8SpoilsStaysInFp32) {
  // Each two neighbouring units are nearly alike, and the next matrix reads their small difference.
  TinyBert tiny(BertKind::kEmbedder);
  std::vector<float>& up = tiny.weights.at("encoder.layer.1.intermediate.dense.weight").values;
  std::vector<float>& bias = tiny.weights.at("encoder.layer.1.intermediate.dense.bias").values;
  std::vector<float>& down = tiny.weights.at("encoder.layer.1.output.dense.weight").values;
  for (size_t unit = 1; unit < bias.size(); unit += 2) {
    for (size_t i = unit * 64; i < (unit + 1) * 64; ++i) up[i] = up[i - 64] + up[i] / 200;
    bias[unit] = bias[unit - 1];
  }
  for (size_t i = 0; i < down.size(); i += 2) down[i + 1] = -(down[i] *= 200);

  const models::FineTunedModel model = Load(tiny, Precision::kInt8);
  EXPECT_EQ(model.encoder.layers[1].ffn_down.format, kernels::WeightFormat::kFloats);
  EXPECT_LE(Fp32Matrices(model.encoder), 2);
  EXPECT_LT(ErrorOf(tiny, model), 0.05);
}

TEST_P(FineTunedTest, ReadsOldNamesForLayerNorm) {
  const TinyBert tiny(BertKind::kEmbedder);
  TinyBert old = tiny;
  old.weights.clear();
  for (const auto& [name, tensor] : tiny.weights) {
    const size_t at = name.find("LayerNorm.");
    const char* part = name.ends_with("bias") ? "LayerNorm.beta" : "LayerNorm.gamma";
    old.weights["bert." + (at == std::string::npos ? name : name.substr(0, at) + part)] = tensor;
  }
  EXPECT_LT(ErrorOf(tiny, Load(old)), 1e-5);
}

TEST_P(FineTunedTest, ReadsWhatItsFilesSayOfItsHead) {
  for (const char* type : {"bert", "roberta", "ernie", "distilbert", "deberta-v2"}) {
    const models::FineTunedModel model = Load(TinyBert(BertKind::kClassifier, type));
    EXPECT_THAT(model.info.labels, ::testing::ElementsAre("negative", "neutral", "positive"));
    EXPECT_EQ(model.info.max_tokens, 64);
    ASSERT_EQ(model.projections.size(), 1);
    EXPECT_EQ(model.projections[0].weights.size(), 3 * 64);
  }
  EXPECT_EQ(Load(TinyBert(BertKind::kMultiLabel)).info.scoring, Scoring::kSigmoid);
  EXPECT_EQ(Load(TinyBert(BertKind::kTagger)).info.kind, ModelKind::kTokenClassifier);

  TinyBert tiny(BertKind::kEmbedder);
  tiny.json_files["1_Pooling/config.json"] = {{"pooling_mode", {"max", "cls"}},
                                              {"include_prompt", false}};
  tiny.json_files["sentence_bert_config.json"]["max_seq_length"] = 20;
  const models::FineTunedModel model = Load(tiny);
  EXPECT_THAT(model.poolings,
              ::testing::ElementsAre(models::Pooling::kMax, models::Pooling::kFirst));
  EXPECT_FALSE(model.pools_prompt);
  EXPECT_TRUE(model.info.normalizes);
  EXPECT_EQ(model.info.dimensions, 128);
  EXPECT_EQ(model.info.max_tokens, 20);
  EXPECT_EQ(model.info.prompts.at("query"), "query: ");
  tiny.json_files["config_sentence_transformers.json"]["truncate_dim"] = 16;
  EXPECT_EQ(Load(tiny).info.dimensions, 16);
}

TEST_P(FineTunedTest, NamesWhatItCannotRun) {
  const auto set = [](const char* key, const Json& value) {
    return [=](TinyBert& tiny) { tiny.config[key] = value; };
  };
  ExpectRefused(set("model_type", "mpnet"), "model_type is \"mpnet\"");
  ExpectRefused(set("architectures", {"BertForQuestionAnswering"}), "BertForQuestionAnswering");
  ExpectRefused(set("position_embedding_type", "relative_key"), "relative_key");
  ExpectRefused(set("hidden_act", "silu"), "silu");
  ExpectRefused(
      [](TinyBert& tiny) { tiny.json_files["tokenizer_config.json"]["truncation_side"] = "left"; },
      "truncation_side");
  ExpectRefused(set("hidden_size", 312), "hidden_size is 312");
  ExpectRefused(set("id2label", {{"0", "a"}, {"2", "b"}}), "id2label", BertKind::kClassifier);
  ExpectRefused(set("architectures", {"BertForTokenClassification"}), "classifier.weight");
  ExpectRefused(
      [](TinyBert& tiny) { tiny.json_files["modules.json"][2]["type"] = "custom.Splade"; },
      "custom.Splade");
  ExpectRefused([](TinyBert& tiny) { tiny.json_files["modules.json"][1]["path"] = "../other"; },
                "../other");
}

TEST(TakesTasks, TellsTheTwoKindsOfModelApart) {
  const TemporaryFolder folder;
  EXPECT_TRUE(models::TakesTasks({}));
  EXPECT_TRUE(models::TakesTasks(TinyModel::Rex().Write(folder / "rex")));
  EXPECT_TRUE(models::TakesTasks(TinyModel::Adapted().Write(folder / "adapted")));
  EXPECT_FALSE(models::TakesTasks(TinyBert(BertKind::kTagger).Write(folder / "bert")));
  EXPECT_FALSE(
      models::TakesTasks(TinyBert(BertKind::kTagger, "deberta-v2").Write(folder / "deberta")));
}

}  // namespace
}  // namespace xiyi::testing
