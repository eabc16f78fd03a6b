#include <future>
#include <semaphore>

#include "base/text/unicode.h"
#include "runtime/generation/local_generator.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_decoder.h"

namespace xiyi::testing {
namespace {

using generation::Finish;
using generation::LocalGenerator;
using generation::Reply;
using generation::Request;
using ::testing::HasSubstr;

// Of the tiny model in int8.
constexpr size_t kTokenBytes = 512;

// Every step takes a millisecond, so every row is free.
std::function<Clock::time_point()> EvenSteps() {
  return [now = Clock::time_point()]() mutable { return now += std::chrono::milliseconds(1); };
}

// Steps take so unlike times that their plans keep changing.
std::function<Clock::time_point()> UnevenSteps() {
  return [now = Clock::time_point(), random = Random(3)]() mutable {
    return now += std::chrono::microseconds(1 << random.Below(12));
  };
}

std::future<Reply> Submit(LocalGenerator& generator, Request request) {
  const auto promise = std::make_shared<std::promise<Reply>>();
  generator.Submit(std::move(request),
                   [promise](Reply reply) { promise->set_value(std::move(reply)); });
  return promise->get_future();
}

class GeneratorTest : public ::testing::Test {
 protected:
  // It never ends a reply by itself.
  static TinyDecoder Endless() {
    TinyDecoder tiny;
    std::vector<float>& table = tiny.weights["model.embed_tokens.weight"].values;
    std::fill(table.begin() + TinyDecoder::kStart * 64, table.end(), 0.0F);
    return tiny;
  }

  Request RandomRequest(std::vector<int32_t> prefix, size_t more, size_t max_tokens) {
    while (more-- > 0) prefix.push_back(static_cast<int32_t>(random_.Below(256)));
    return {.ids = std::move(prefix), .max_tokens = max_tokens};
  }

  // Keeps the worker in a stream's first step while `queue` runs, so that all it submits arrives
  // together. That stream then ends.
  template <typename Queue>
  static void AllAtOnce(LocalGenerator& generator, const Queue& queue) {
    std::binary_semaphore held(0);
    std::binary_semaphore queued(0);
    Request holder{.ids = {1}, .max_tokens = 1};
    holder.on_text = [&](std::string_view) {
      held.release();
      queued.acquire();
      return false;
    };
    std::future<Reply> holding = Submit(generator, holder);
    held.acquire();
    queue();
    queued.release();
    holding.wait();
  }

  std::vector<Reply> RunTogether(LocalGenerator& generator, const std::vector<Request>& requests) {
    std::vector<std::future<Reply>> futures;
    AllAtOnce(generator, [&] {
      for (const Request& request : requests) futures.push_back(Submit(generator, request));
    });
    std::vector<Reply> replies(futures.size());
    std::ranges::transform(futures, replies.begin(), &std::future<Reply>::get);
    return replies;
  }

  const TemporaryFolder folder_;
  TranslatorConfig config_ = Endless().Write(folder_.path());
  Random random_{9};
};

TEST_F(GeneratorTest, AReplyIsTheSameAloneAndInACrowdThatOverfillsTheCache) {
  std::vector<Request> requests;
  for (size_t i = 0; i < 40; ++i) {
    std::vector<int32_t> prefix = i > 0 ? requests[random_.Below(i)].ids : std::vector<int32_t>();
    prefix.resize(std::min<size_t>(random_.Below(prefix.size() + 1), 60));
    requests.push_back(RandomRequest(prefix, 1 + random_.Below(40), 1 + random_.Below(25)));
    if (i % 2 == 1) requests.back().sampling = Sampling::Published(i);
    if (i % 7 == 6) requests.back() = requests[i - 2];
  }
  TranslatorConfig tight = config_;
  tight.kv_cache_bytes = 320 * kTokenBytes;
  tight.max_streams = 5;
  tight.batch_tokens = 28;
  LocalGenerator crowded(tight, UnevenSteps());
  const std::vector<Reply> replies = RunTogether(crowded, requests);
  EXPECT_GT(crowded.counts().cached_prompt_tokens, 0);
  config_.threads = 1;
  for (size_t i = 0; i < requests.size(); ++i) {
    LocalGenerator fresh(config_);
    ASSERT_EQ(replies[i].ids.size(), requests[i].max_tokens);
    EXPECT_EQ(replies[i].ids, Submit(fresh, requests[i]).get().ids) << i;
  }
}

// The tiny model repeats itself, so a prompt that ends with its own words is often copied.
TEST_F(GeneratorTest, GuessingAheadSavesStepsAndChangesNeitherRepliesNorTheCache) {
  TranslatorConfig guessless = config_;
  guessless.draft_tokens = 0;
  LocalGenerator plain(guessless);
  const std::vector<Sampling> samplings = {
      {}, {.repetition_penalty = 1.05F}, {.temperature = 0.3F, .seed = 1}, Sampling::Published(2)};
  std::vector<Request> requests;
  std::vector<Reply> expected;
  for (size_t i = 0; i < 24; ++i) {
    Request request = RandomRequest({}, 3, 20 + random_.Below(30));
    request.sampling = samplings[i / 3 % samplings.size()];
    // Each goes on from the last one's prompt and reply, and so from its pages.
    if (i % 3 > 0) {
      request.ids = requests.back().ids;
      request.ids.insert(request.ids.end(), expected.back().ids.begin(), expected.back().ids.end());
      // It needs every page that it has reserved.
      request.max_tokens += 16 - (request.ids.size() + request.max_tokens) % 16;
    }
    requests.push_back(request);
    expected.push_back(Submit(plain, request).get());
  }
  EXPECT_EQ(plain.counts().guessed_tokens, 0);

  config_.kv_cache_bytes = 400 * kTokenBytes;
  LocalGenerator alone(config_, EvenSteps());
  LocalGenerator crowded(config_, UnevenSteps());
  const std::vector<Reply> together = RunTogether(crowded, requests);
  for (size_t i = 0; i < requests.size(); ++i) {
    const Reply reply = Submit(alone, requests[i]).get();
    EXPECT_EQ(reply.ids, expected[i].ids) << i;
    EXPECT_EQ(reply.text, expected[i].text) << i;
    EXPECT_EQ(together[i].ids, expected[i].ids) << i;
  }
  const generation::Counts counts = alone.counts();
  EXPECT_GT(counts.accepted_tokens, 50);
  EXPECT_GT(counts.guessed_tokens, counts.accepted_tokens + 50);
  EXPECT_EQ(counts.steps + counts.accepted_tokens, plain.counts().steps);
  EXPECT_EQ(counts.cached_prompt_tokens, plain.counts().cached_prompt_tokens);
  EXPECT_GT(crowded.counts().accepted_tokens, 0);

  // A caller may stop at any token, a guessed one too.
  for (size_t stop = 1; stop < 20; ++stop) {
    Request request = requests[2];
    request.on_text = [left = stop](std::string_view) mutable { return --left > 0; };
    EXPECT_EQ(Submit(alone, request).get().ids, Submit(plain, request).get().ids) << stop;
  }
}

TEST_F(GeneratorTest, StreamsShareStepsAndASharedPrefixIsComputedOnce) {
  config_.draft_tokens = 0;
  LocalGenerator generator(config_, EvenSteps());
  constexpr size_t kPrefix = 43;
  std::vector<int32_t> prefix = RandomRequest({2}, kPrefix - 1, 1).ids;
  std::vector<Request> requests;
  for (int32_t i = 0; i < 16; ++i) {
    requests.push_back(RandomRequest(prefix, 3, 20));
    requests.back().ids[kPrefix] = i;
  }
  RunTogether(generator, requests);
  EXPECT_EQ(generator.counts().cached_prompt_tokens, 15 * kPrefix);
  // The holder's, the first prompt's, one for each token, and a few that try smaller steps.
  EXPECT_LE(generator.counts().steps, 1 + 1 + 20 + 4);
}

TEST_F(GeneratorTest, ALongPromptDoesNotStallAStreamThatIsAnswering) {
  config_.batch_tokens = 32;
  LocalGenerator generator(config_);
  std::vector<int> order;
  std::promise<void> both;
  AllAtOnce(generator, [&] {
    for (const Request& request : {RandomRequest({}, 1000, 1), RandomRequest({}, 4, 10)}) {
      generator.Submit(request, [&](const Reply& reply) {
        order.push_back(static_cast<int>(reply.prompt_tokens));
        if (order.size() == 2) both.set_value();
      });
    }
  });
  both.get_future().wait();
  EXPECT_THAT(order, ::testing::ElementsAre(4, 1000));
}

TEST_F(GeneratorTest, CancellingFreesThePlaceWhetherItRunsOrWaits) {
  config_.max_streams = 1;
  LocalGenerator generator(config_);
  const auto cancelled = std::make_shared<std::atomic<bool>>(false);
  std::vector<Request> requests(2, RandomRequest({}, 5, 8000));
  requests[0].context.cancelled = requests[1].context.cancelled = cancelled;
  requests[0].on_text = [&, pieces = 0](std::string_view) mutable {
    *cancelled = ++pieces == 3;
    return true;
  };
  requests.push_back(RandomRequest({}, 5, 4));
  const std::vector<Reply> replies = RunTogether(generator, requests);
  EXPECT_EQ(replies[0].error->code(), ErrorCode::kCancelled);
  EXPECT_EQ(replies[1].error->code(), ErrorCode::kCancelled);
  EXPECT_EQ(replies[2].ids.size(), 4);
  EXPECT_LT(generator.counts().output_tokens, 20);
}

TEST_F(GeneratorTest, PiecesAreWholeCharactersAndAddUpToTheText) {
  LocalGenerator generator(config_);
  Request request = RandomRequest({}, 5, 400);
  request.sampling.temperature = 3;
  std::string joined;
  request.on_text = [&](std::string_view piece) {
    EXPECT_TRUE(text::IsValidUtf8(piece));
    joined += piece;
    return true;
  };
  const Reply reply = Submit(generator, request).get();
  EXPECT_EQ(joined, reply.text);
  EXPECT_EQ(reply.text, generator.Decode(reply.ids));
}

TEST_F(GeneratorTest, EndsAtAStopTokenAtItsCapOrWhenTold) {
  LocalGenerator generator(config_);
  Request request = RandomRequest({}, 5, 6);
  EXPECT_EQ(Submit(generator, request).get().finish, Finish::kLength);
  request.max_tokens = 4000;
  request.sampling.temperature = 100;
  const Reply ended = Submit(generator, request).get();
  EXPECT_EQ(ended.finish, Finish::kEnd);
  EXPECT_GT(ended.ids.back(), TinyDecoder::kStart);
  request.on_text = [](std::string_view) { return false; };
  EXPECT_EQ(Submit(generator, request).get().finish, Finish::kStopped);
}

TEST_F(GeneratorTest, ABadRequestFailsAloneWithItsCause) {
  config_.kv_cache_bytes = 64 * kTokenBytes;
  LocalGenerator generator(config_);
  std::vector<Request> requests = {{.ids = {270}},
                                   {.ids = {-1}},
                                   {},
                                   RandomRequest({}, 64, 1),
                                   {.ids = {1}, .max_tokens = 0},
                                   {.ids = {1}, .sampling = {.temperature = NAN}},
                                   RandomRequest({}, 5, 9),
                                   RandomRequest({}, 60, 1000)};
  requests[6].on_text = [](std::string_view) -> bool { throw std::runtime_error("its own fault"); };
  const std::vector<Reply> replies = RunTogether(generator, requests);
  size_t next = 0;
  for (const char* cause :
       {"270", "-1", "empty", "--kv-cache-mb", "max_tokens", "temperature", "own fault"}) {
    ASSERT_TRUE(replies[next].error) << cause;
    EXPECT_THAT(replies[next++].error->what(), HasSubstr(cause));
  }
  EXPECT_EQ(replies[next].ids.size(), 4);
  EXPECT_EQ(replies[next].finish, Finish::kLength);
}

TEST_F(GeneratorTest, ClosingEndsWhatRunsAndWhatWaits) {
  config_.max_streams = 2;
  std::vector<std::future<Reply>> futures(5);
  {
    LocalGenerator generator(config_);
    for (auto& future : futures) future = Submit(generator, RandomRequest({}, 30, 8000));
  }
  for (auto& future : futures) EXPECT_EQ(future.get().error->code(), ErrorCode::kCancelled);
}

TEST_F(GeneratorTest, ABetterPriorityStartsFirstButStarvesNoStream) {
  config_.max_streams = 1;
  LocalGenerator generator(config_);
  std::string order;
  std::vector<std::future<Reply>> futures;
  AllAtOnce(generator, [&] {
    for (const char name : std::string_view("baaaaaa")) {
      Request request = RandomRequest({}, 4, 1);
      request.context.priority = name == 'a' ? -1 : 0;
      const auto promise = std::make_shared<std::promise<Reply>>();
      futures.push_back(promise->get_future());
      generator.Submit(request, [&order, name, promise](Reply reply) {
        order += name;
        promise->set_value(std::move(reply));
      });
    }
  });
  for (auto& future : futures) EXPECT_FALSE(future.get().error);
  EXPECT_THAT(order, ::testing::MatchesRegex("a{1,4}ba+"));
}

}  // namespace
}  // namespace xiyi::testing
