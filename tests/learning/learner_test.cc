// A made-up world, in which a text's topic shows in its words, its states and the model's logits,
// each as strongly as a test chooses.
#include "analysis/learning/learner.h"

#include <gmock/gmock.h>

#include <cmath>

#include "analysis/learning/class_tree.h"
#include "analysis/learning/weighing.h"
#include "base/text/unicode.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::learning {
namespace {

using Topics = std::vector<size_t>;

class World {
 public:
  struct Text {
    std::string words;
    SharedReading reading;
  };

  // A topic is a class, by its number in the tree.
  explicit World(const char* classes, bool multi = false)
      : task_(Task::FromClassList(classes, multi)), tree_(task_, multi) {
    for (size_t i = 0; i < tree_.classes.size(); ++i) centres_.push_back(random_.Normal(kStates));
    biases.resize(centres_.size());
  }

  Text Draw(const Topics& topics) {
    Reading reading{random_.Normal(centres_.size(), 1.5F, -2), random_.Normal(kStates)};
    std::string words;
    const auto add = [&](size_t code) { text::AppendUtf8(0x5000 + code, words); };
    for (int i = 0; i < 8; ++i) add(random_.Below(200));
    for (const size_t topic : topics) {
      for (size_t i = 0; i < keywords; ++i) add(200 + 10 * topic + random_.Below(10));
      for (size_t i = 0; i < kStates; ++i) reading.states[i] += in_states * centres_[topic][i];
      for (size_t up = topic; up != ClassTree::kNone; up = tree_.classes[up].parent) {
        reading.logits[up] += in_logits;
      }
    }
    for (size_t i = 0; i < biases.size(); ++i) {
      reading.logits[i] = tree_.classes[i].label->catch_all ? 0 : reading.logits[i] + biases[i];
    }
    return {words, std::make_shared<Reading>(std::move(reading))};
  }

  // Without `labels`, the examples are unlabelled.
  Text Add(const Topics& topics, const std::optional<Topics>& labels, size_t count = 1) {
    Text text;
    while (count-- > 0) {
      text = Draw(topics);
      Example& example = examples_.emplace_back(text.words);
      if (labels) example.labels.emplace();
      for (const size_t label : labels.value_or(Topics())) {
        example.labels->push_back(tree_.PathOf(label));
      }
      readings_.push_back(text.reading);
    }
    return text;
  }
  // Only texts of this topic that the model takes for another.
  void Correct(size_t topic, size_t count) {
    while (count > 0) {
      const bool right = Judge(Add({topic}, Topics{topic}).reading->logits, topic).first > 0;
      if (!right) --count;
      if (right) examples_.pop_back();
      if (right) readings_.pop_back();
    }
  }
  void Teach(const Topics& each, size_t count) {
    for (const size_t topic : each) Add({topic}, Topics{topic}, count);
  }

  std::unique_ptr<Learner> Fit(const CallContext& context = {}) const {
    return std::make_unique<Learner>(task_, examples_, readings_,
                                     kernels::KernelsFor(kernels::ChooseIsa()), context);
  }

  struct Score {
    double before = 0;  // The model's own accuracy.
    double after = 0;
    double confidence = 0;
  };
  // On new texts of these topics, among each one's siblings.
  Score Measure(const Topics& topics) {
    constexpr size_t kTexts = 600;
    const std::unique_ptr<Learner> learner = Fit();
    Score score;
    for (size_t i = 0; i < kTexts; ++i) {
      const size_t topic = topics[i % topics.size()];
      const Text text = Draw({topic});
      score.before += Judge(text.reading->logits, topic).first / kTexts;
      const auto [right, confidence] =
          Judge(learner->Judge(text.words, *text.reading, 0).logits, topic);
      score.after += right / kTexts;
      score.confidence += confidence / kTexts;
    }
    return score;
  }

  size_t keywords = 3;
  float in_states = 0.3F;
  float in_logits = 2;
  std::vector<float> biases;

 private:
  static constexpr size_t kStates = kStateParts * 32;

  std::pair<double, double> Judge(std::span<const float> logits, size_t topic) const {
    const auto& [parent, independent, siblings] = tree_.groups[tree_.classes[topic].group];
    if (independent) {
      const auto right = [&](size_t i) { return (logits[i] > 0) == (i == topic); };
      return {std::ranges::all_of(siblings, right), 0};
    }
    std::vector<float> chances(siblings.size());
    std::ranges::transform(siblings, chances.begin(), [&](size_t i) { return logits[i]; });
    Softmax(chances);
    const auto best = std::ranges::max_element(chances);
    return {siblings[best - chances.begin()] == topic, *best};
  }

  Task task_;
  ClassTree tree_;
  testing::Random random_{5};
  std::vector<std::vector<float>> centres_;
  std::vector<Example> examples_;
  std::vector<SharedReading> readings_;
};

constexpr const char* kSix = "甲,乙,丙,丁,戊,己";
const Topics kAll = {0, 1, 2, 3, 4, 5};

TEST(Learner, ExamplesOverruleAModelThatAlwaysGivesOneClass) {
  World world("甲,乙");
  world.in_logits = 0;
  world.biases = {8, 0};
  world.Teach({0}, 4);
  world.Teach({1}, 20);
  EXPECT_GT(world.Measure({1}).after, 0.8);
}

TEST(Learner, ExamplesThatAgreeByTheirWordsOverruleAnOppositeModel) {
  World world("甲,乙");
  world.in_logits = -3;
  world.keywords = 8;
  world.Teach({0, 1}, 20);
  EXPECT_GT(world.Measure({0, 1}).after, 0.85);
}

TEST(Learner, CorrectionsAloneDoNotTurnTwoClassesRound) {
  World world("甲,乙");
  world.keywords = 0;
  world.in_states = 0;
  world.Correct(0, 15);
  world.Correct(1, 15);
  const World::Score score = world.Measure({0, 1});
  EXPECT_GT(score.before, 0.75);
  EXPECT_GT(score.after, score.before - 0.08);
}

TEST(Learner, MoreExamplesTeachMore) {
  World world(kSix);
  double last = world.Measure(kAll).before;
  for (const size_t more : {1, 4, 25}) {
    world.Teach(kAll, more);
    const double accuracy = world.Measure(kAll).after;
    EXPECT_GT(accuracy, last + 0.02) << more;
    last = accuracy;
  }
  EXPECT_GT(last, 0.95);
}

TEST(Learner, FindsWhicheverSourceKnowsAndIsCalibrated) {
  for (int source = 0; source < 3; ++source) {
    World world(kSix);
    world.keywords = source == 0 ? 2 : 0;
    world.in_states = source == 1 ? 0.3F : 0;
    world.in_logits = source == 2 ? 3.5F : 0;
    world.Teach(kAll, 60);
    const World::Score score = world.Measure(kAll);
    EXPECT_GT(score.after, 0.75) << source;
    EXPECT_GT(score.after, score.before - 0.03) << source;
    EXPECT_NEAR(score.confidence, score.after, 0.07) << source;
  }
}

TEST(Learner, IsUnsureWhereNothingTells) {
  World world(kSix);
  world.keywords = 0;
  world.in_states = world.in_logits = 0;
  world.Teach(kAll, 40);
  EXPECT_LT(world.Measure(kAll).confidence, 0.3);
}

TEST(Learner, ClassesWithoutExamplesOrWithFewAreNotHarmed) {
  for (const size_t taught : {1, 3, 5}) {
    for (const size_t few : {0, 1}) {
      World world(kSix);
      const Topics rest(kAll.begin() + static_cast<int>(taught), kAll.end());
      world.Teach(Topics(kAll.begin(), kAll.begin() + static_cast<int>(taught)), 50);
      world.Teach(rest, few);
      const World::Score score = world.Measure(rest);
      EXPECT_GT(score.after, score.before - 0.03) << taught << " " << few;
    }
  }
}

TEST(Learner, ExamplesOfOneClassNeverCostThatClassAText) {
  World world(kSix);
  world.Teach({0}, 8);
  world.keywords = 0;
  const World::Score score = world.Measure({0});
  EXPECT_GE(score.after, score.before);
}

TEST(Learner, AFewWrongExamplesCostLittle) {
  World world(kSix);
  world.Teach(kAll, 15);
  const double clean = world.Measure(kAll).after;
  for (const size_t topic : kAll) world.Add({topic}, Topics{(topic + 1) % kAll.size()}, 2);
  EXPECT_GT(world.Measure(kAll).after, clean - 0.05);
}

TEST(Learner, UnlabelledTextsTeachEvenWhenUneven) {
  World world(kSix);
  world.biases = {2, 0, -1, 0, 1, -1};
  const Topics uneven = {0, 1, 1, 1, 1, 1, 2, 2, 3, 4, 5};
  for (const size_t topic : uneven) world.Add({topic}, std::nullopt, 25);
  const World::Score score = world.Measure(uneven);
  EXPECT_GT(score.after, score.before + 0.15);
}

TEST(Learner, TeachesEachLevel) {
  World world("甲>子,甲>丑,乙>寅,乙>卯,丙");
  world.Teach({1, 2, 4, 5, 6}, 15);
  for (const Topics& level : {Topics{1, 2, 4, 5}, Topics{6}}) {
    const World::Score score = world.Measure(level);
    EXPECT_GT(score.after, std::max(score.before, 0.9));
  }
}

TEST(Learner, TeachesClassesThatAreJudgedAlone) {
  World several(kSix, true);
  several.Teach(kAll, 20);
  several.Add({0, 1}, Topics{0, 1}, 10);
  several.Add({}, Topics(), 10);
  const World::Score score = several.Measure(kAll);
  EXPECT_GT(score.after, score.before + 0.3);

  World lone("甲,乙", true);
  lone.in_logits = 0;
  lone.Teach({0}, 20);
  lone.Add({}, Topics(), 20);
  const std::unique_ptr<Learner> learner = lone.Fit();
  int right = 0;
  for (int i = 0; i < 200; ++i) {
    const World::Text text = lone.Draw(i % 2 == 0 ? Topics{0} : Topics());
    right += (learner->Judge(text.words, *text.reading, 0).logits[0] > 0) == (i % 2 == 0) ? 1 : 0;
  }
  EXPECT_GT(right, 150);
}

TEST(Learner, ATextEqualToAnExampleHasItsLabelsAsFarDownAsTheyGo) {
  World world("甲>子,甲>丑,乙");
  world.Teach({1, 2, 3}, 10);
  const World::Text odd = world.Add({3}, Topics{1});
  const World::Text vague = world.Add({2}, Topics{0});
  const std::unique_ptr<Learner> learner = world.Fit();

  const Verdict verdict = learner->Judge(" " + odd.words + "\n", *odd.reading, 2);
  EXPECT_TRUE(verdict.is_example);
  EXPECT_THAT(verdict.logits, ::testing::ElementsAre(20, 20, -20, -20));
  ASSERT_EQ(verdict.nearest.size(), 2);
  EXPECT_EQ(verdict.nearest[0].example.text, odd.words);
  EXPECT_NEAR(verdict.nearest[0].similarity, 1, 1e-4);
  EXPECT_THAT(*verdict.nearest[1].example.labels, ::testing::ElementsAre("乙"));

  const std::vector<float> logits = learner->Judge(vague.words, *vague.reading, 0).logits;
  EXPECT_EQ(logits[0], 20);
  EXPECT_GT(logits[2], logits[1]);
  EXPECT_LT(logits[2] - logits[1], 20);
}

TEST(Learner, AnyFewExamplesGiveFiniteLogits) {
  testing::Random random(9);
  for (int round = 0; round < 150; ++round) {
    World world(round % 3 == 0 ? "甲,其他" : "甲>子,甲>丑,乙,其他", round % 2 == 0);
    const size_t classes = world.biases.size();
    for (size_t count = random.Below(9); count > 0; --count) {
      const Topics topics = {random.Below(classes)};
      world.Add(topics, random.Below(3) == 0 ? std::nullopt : std::optional(topics),
                1 + random.Below(3));
    }
    const World::Text text = world.Draw({0});
    const Verdict verdict = world.Fit()->Judge(random.Text(6) + "x", *text.reading, 3);
    ASSERT_EQ(verdict.logits.size(), classes);
    for (const float logit : verdict.logits) ASSERT_TRUE(std::isfinite(logit)) << round;
  }
}

TEST(Learner, StopsWhenItsCallIsCancelled) {
  World world(kSix);
  world.Teach(kAll, 2);
  EXPECT_THAT([&] { world.Fit({.cancelled = std::make_shared<std::atomic<bool>>(true)}); },
              testing::FailsWith(ErrorCode::kCancelled, "cancelled"));
}

}  // namespace
}  // namespace xiyi::learning
