#include <gmock/gmock.h>

#include <cmath>

#include "analysis/learning/weighing.h"
#include "support/random.h"

namespace xiyi::learning {
namespace {

using testing::Random;

double Product(const Features& a, const Features& b, size_t view) {
  double sum = 0;
  if (view == Ridge::kWords) {
    for (const Weighted& x : a.words) {
      for (const Weighted& y : b.words) sum += x.index == y.index ? x.weight * y.weight : 0;
    }
    return sum;
  }
  for (size_t i = 0; i < a.Part(view).size(); ++i) sum += a.Part(view)[i] * b.Part(view)[i];
  return sum;
}

// Kernel ridge regression by elimination, for rows whose states and targets have the mean 0.
double PlainRidge(std::span<const Features> rows, std::vector<double> targets, size_t view,
                  double penalty, const Features& query) {
  const size_t n = rows.size();
  std::vector gram(n, std::vector<double>(n));
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n; ++j) gram[i][j] = Product(rows[i], rows[j], view);
    gram[i][i] += penalty;
  }
  for (size_t pivot = 0; pivot < n; ++pivot) {
    for (size_t i = 0; i < n; ++i) {
      const double factor = i == pivot ? 0 : gram[i][pivot] / gram[pivot][pivot];
      for (size_t j = 0; j < n; ++j) gram[i][j] -= factor * gram[pivot][j];
      targets[i] -= factor * targets[pivot];
    }
  }
  double sum = 0;
  for (size_t i = 0; i < n; ++i) sum += targets[i] / gram[i][i] * Product(rows[i], query, view);
  return sum;
}

TEST(Ridge, ComesCloseToTheExactSolutionOnEveryInstructionSet) {
  constexpr size_t kWidth = 32;
  constexpr uint32_t kTerms = 15;
  Random random(1);
  const auto draw = [&] {
    Features row{{}, random.Normal(kStateParts * kWidth, 1 / std::sqrt(32.0F)), {}, {}};
    for (uint32_t i = 0; i < 4; ++i) {
      row.words.push_back({i * kTerms + static_cast<uint32_t>(random.Below(kTerms)), 0.5F});
    }
    return row;
  };
  std::vector<Features> rows;
  std::vector<float> targets;
  for (int pair = 0; pair < 20; ++pair) {
    rows.push_back(draw());
    rows.push_back(draw());
    std::ranges::transform(rows.end()[-2].states, rows.back().states.begin(), std::negate());
    targets.insert(targets.end(), {3.5F, 2.5F});
  }
  std::vector<const Features*> pointers(rows.size());
  std::ranges::transform(rows, pointers.begin(), [](const Features& row) { return &row; });
  std::vector<double> centred(targets.begin(), targets.end());
  for (double& target : centred) target -= 3;

  for (const kernels::Isa isa : kernels::SupportedIsas()) {
    for (size_t view = 0; view <= Ridge::kWords; ++view) {
      const Ridge ridge(view, pointers, targets,
                        {kernels::KernelsFor(isa), size_t{4} * kTerms, {}});
      for (int i = 0; i < 5; ++i) {
        const Features query = draw();
        EXPECT_NEAR(ridge.Predict(query)[0],
                    PlainRidge(rows, centred, view, view == Ridge::kWords ? 0.7 : 1, query), 0.02);
      }
    }
  }
}

TEST(FitWeights, RecoversTheWeightsThatMadeTheDecisions) {
  const Evidence truth = {1, 0, -2, 0.5F};
  Random random(2);
  std::vector<Decision> decisions(3000);
  for (Decision& decision : decisions) {
    std::vector<float> chances;
    for (int option = 0; option < 3; ++option) {
      std::ranges::copy(random.Normal(kSources), decision.options.emplace_back().begin());
      chances.push_back(Weigh(truth, decision.options.back()));
    }
    Softmax(chances);
    const float drawn = static_cast<float>(random.Below(1000)) / 1000;
    decision.right = drawn < chances[0] ? 0 : drawn < chances[0] + chances[1] ? 1 : 2;
  }
  Prior prior{};
  prior.weights.fill(5);
  prior.precisions.fill(0.1F);
  EXPECT_THAT(FitWeights(decisions, prior),
              ::testing::Pointwise(::testing::FloatNear(0.15F), truth));
  EXPECT_EQ(FitWeights({}, prior), prior.weights);
}

TEST(Vocabulary, IgnoresWidthAndCaseAndKeepsWordsOfLettersWhole) {
  const std::vector<std::string> texts = {Normalised("Refund 退款"), Normalised("fund 发票")};
  const Vocabulary vocabulary(texts, 100);
  InvertedIndex index(vocabulary.size());
  for (const std::string& text : texts) index.Add(vocabulary.Of(text));
  EXPECT_THAT(index.Products(vocabulary.Of(Normalised(" ＲＥＦＵＮＤ退款\n"))),
              ::testing::ElementsAre(::testing::FloatNear(1, 1e-5F), 0));
}

TEST(Vocabulary, AnyTextIsAtMostOfLengthOneAndTheLimitHolds) {
  Random random(3);
  std::vector<std::string> texts(200);
  for (std::string& text : texts) text = Normalised(random.Text(12));
  const Vocabulary vocabulary(texts, 50);
  EXPECT_EQ(vocabulary.size(), 50);
  for (int i = 0; i < 500; ++i) {
    float squares = 0;
    for (const auto [index, weight] : vocabulary.Of(Normalised(random.Text(12)))) {
      ASSERT_LT(index, 50);
      squares += weight * weight;
    }
    ASSERT_LE(squares, 1.0001F);
  }
}

}  // namespace
}  // namespace xiyi::learning
