#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "hub/loopback_server.h"
#include "hub/temporary_home.h"
#include "runtime/generation/upstream_generator.h"
#include "runtime/generation/upstream_server.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::generation {
namespace {

using namespace std::chrono_literals;
using testing::FailsWith;
using ::testing::HasSubstr;
using testing::HttpResponse;
using ::testing::Not;

std::string Event(const std::string& content, const std::string& reason = "null") {
  return R"(data: {"choices":[{"delta":{"content":")" + content + R"("},"finish_reason":)" +
         reason + "}]}\n\n";
}

Completion Read(std::string_view body) {
  CompletionReader reader;
  reader.Add(body);
  reader.End();
  return reader.completion();
}

constexpr std::string_view kStream =
    "\uFEFF: keep alive\r\n\r\n"
    "event: message\rdata:{\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":null}}]}\r\r"
    "data: {\"choices\":\r\ndata: [{\"delta\":{\"content\":\"你好\\n\"}}],\"usage\":null}\r\n\r\n"
    "data: "
    "{\"choices\":[{\"delta\":{\"content\":\"\\ud83d\\ude21\"},\"finish_reason\":\"length\"}]}\n\n"
    "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":3,"
    "\"prompt_tokens_details\":{\"cached_tokens\":4}}}\n\n"
    "data: [DONE]";

TEST(CompletionReader, ReadsEventsHoweverTheyAreCut) {
  testing::Random random(1);
  for (int round = 0; round < 100; ++round) {
    CompletionReader reader;
    for (size_t at = 0, size = 0; at < kStream.size(); at += size) {
      size = 1 + random.Below(9);
      reader.Add(kStream.substr(at, size));
    }
    reader.End();
    const Completion& completion = reader.completion();
    ASSERT_EQ(completion.text, "你好\n😡");
    ASSERT_EQ(completion.finish, Finish::kLength);
    ASSERT_EQ(completion.prompt_tokens, 9);
    ASSERT_EQ(completion.output_tokens, 3);
    ASSERT_EQ(completion.cached_prompt_tokens, 4);
  }
}

TEST(CompletionReader, DamageIsReadOrBlamedOnTheServer) {
  testing::Random random(2);
  for (int round = 0; round < 1000; ++round) {
    try {
      ASSERT_LT(Read(random.Damage(std::string(kStream), kStream.size())).text.size(), 40);
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kNetwork);
    }
  }
}

TEST(CompletionReader, TellsAnAnswerFromWhatIsNone) {
  const Completion whole = Read("{\n\n \"choices\": [{\"message\": {\"content\": \"Hi\"}}]\n}");
  EXPECT_EQ(whole.text, "Hi");
  EXPECT_EQ(whole.finish, Finish::kEnd);
  EXPECT_FALSE(Read(Event("Hi")).finish);
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {"<html>Welcome</html>", "no chat completion"},
           {"data: {\"error\": {\"message\": \"out of\\nmemory\"}}\n\n", "out of memory"},
           {"data: {oops\n\n", "not valid JSON"},
           {Event("Hi", "\"content_filter\""), "content_filter"}}) {
    EXPECT_THAT([&] { Read(body); }, FailsWith(ErrorCode::kNetwork, cause));
  }
}

TEST(CompletionBody, HoldsUnusualSettingsOnlyWhenTheyMatter) {
  Request request{.messages = {{Message::Role::kUser, "a \"b\"\n\xFF"}}};
  EXPECT_EQ(
      CompletionBody("m", request),
      R"({"max_tokens":256,"messages":[{"content":"a \"b\"\n�","role":"user"}],"model":"m",)"
      R"("stream":true,"stream_options":{"include_usage":true},"temperature":0.0,"top_p":1.0})");
  request.sampling = Sampling::Published(7);
  EXPECT_THAT(CompletionBody("m", request),
              AllOf(HasSubstr(R"("repeat_penalty":1.05,"repetition_penalty":1.05,"seed":7,)"),
                    HasSubstr(R"("temperature":0.7,"top_k":20,"top_p":0.6})")));
}

TEST(UpstreamServer, FindsTheRoutesUnderABaseUrl) {
  for (const auto& [url, models] : std::vector<std::pair<std::string, std::string>>{
           {"localhost:8000", "http://localhost:8000/v1/models"},
           {"https://a.test/v1/", "https://a.test/v1/models"},
           {"https://a.test/vllm", "https://a.test/vllm/v1/models"},
           {"https://a.test/api/v4/chat/completions?x=1", "https://a.test/api/v4/models?x=1"}}) {
    std::string answer;
    EXPECT_EQ(UpstreamServer(url, "", {}).RequestFor("/models", answer, 1).url, models);
  }
  EXPECT_STREQ(
      UpstreamServer("http://me:word@a.test?key=1", "sk-1", {}).ErrorFor("bad sk-1").what(),
      "the upstream server http://a.test/v1 failed: bad ***");
  EXPECT_THAT([] { UpstreamServer("ftp://a.test", "", {}); },
              FailsWith(ErrorCode::kInvalidArgument, "http or https"));
  EXPECT_THAT([] { UpstreamServer("http://a.test", "a\nb", {}); },
              FailsWith(ErrorCode::kInvalidArgument, "key"));
}

// Gives its responses in turn, and then the last one again.
class UpstreamTest : public ::testing::Test {
 protected:
  void Serve(const std::vector<HttpResponse>& responses, const std::string& model = "hy-mt2") {
    generator.reset();
    server.emplace([responses, turn = size_t{0}](const testing::HttpRequest&) mutable {
      return responses[std::min(turn++, responses.size() - 1)];
    });
    TranslatorConfig config;
    config.upstream = server->url();
    config.upstream_key = "sk-secret";
    config.model = model;
    config.max_streams = 1;
    config.on_warning = [this](std::string_view line) { warnings.emplace_back(line); };
    generator.emplace(config, retry_policy);
  }

  std::future<Reply> Submit(Request request = {}) {
    request.messages = {{Message::Role::kUser, "Hi"}};
    const auto promise = std::make_shared<std::promise<Reply>>();
    generator->Submit(std::move(request),
                      [promise](Reply reply) { promise->set_value(std::move(reply)); });
    return promise->get_future();
  }

  std::string Failure() { return Submit().get().error.value().what(); }

  const HttpResponse good{.body = Event("Sa") + Event("lut", "\"stop\"")};
  const HttpResponse endless{.body = Event("Sa"), .states_length = false, .hangs = true};
  hub::RetryPolicy retry_policy{.first_backoff = 1ms};
  std::vector<std::string> warnings;
  std::optional<testing::LoopbackServer> server;
  std::optional<UpstreamGenerator> generator;
};

TEST_F(UpstreamTest, AsksForTheModelAndSendsTheKey) {
  Serve({{.status = 503}, {.body = R"({"data": [{"id": "first"}, {"id": "second"}]})"}, good}, "");
  EXPECT_EQ(generator->name(), "first");
  EXPECT_EQ(Submit().get().text, "Salut");
  EXPECT_EQ(server->requests().at(2).target, "/v1/chat/completions");
  EXPECT_EQ(server->requests().at(2).Header("authorization"), "Bearer sk-secret");
  EXPECT_EQ(generator->counts().output_tokens, 2);
}

TEST_F(UpstreamTest, PrefersHyMtAndSaysWhichOfSeveralItChose) {
  Serve({{.body = R"({"data": [{"id": "only"}]})"}}, "");
  EXPECT_THAT(warnings, ::testing::IsEmpty());
  Serve({{.body = R"({"data": [{"id": "qwen3:8b"}, 7, {"id": "hf.co/tencent/Hy-MT2-1.8B"}]})"}},
        "");
  EXPECT_EQ(generator->name(), "hf.co/tencent/Hy-MT2-1.8B");
  EXPECT_THAT(warnings, ::testing::ElementsAre(AllOf(HasSubstr("2 models"), HasSubstr("Hy-MT2"))));
}

TEST_F(UpstreamTest, ReadsTheRootBehindAShortName) {
  const HttpResponse listing{
      .body =
          R"({"data": [{"id": "a", "root": null}, {"id": "hunyuan", "root": "/m/HY-MT1.5-7B"}]})"};
  for (const char* model : {"", "hunyuan"}) {
    Serve({listing}, model);
    EXPECT_EQ(generator->name(), "hunyuan");
    EXPECT_EQ(generator->root(), "/m/HY-MT1.5-7B");
  }
  Serve({{.status = 500}, good}, "unlisted");
  EXPECT_EQ(Submit().get().text, "Salut");
}

TEST_F(UpstreamTest, LetsTheServerChooseACapThatItsContextHasRoomFor) {
  const HttpResponse refusal{.status = 400,
                             .body = R"({"error": {"message": "The context has 2048 tokens."}})"};
  Serve({refusal, good});
  EXPECT_EQ(Submit().get().text, "Salut");
  const auto length = [&](size_t i) {
    return std::stoul(server->requests().at(i).Header("content-length"));
  };
  EXPECT_EQ(length(0) - length(1), std::string_view(R"("max_tokens":256,)").size());

  Serve({refusal, {.body = Event("a") + Event("b"), .states_length = false, .hangs = true}});
  EXPECT_EQ(Submit({.max_tokens = 1}).get().finish, Finish::kLength);
  Serve({refusal});
  EXPECT_THAT(Failure(), HasSubstr("2048 tokens"));
  EXPECT_EQ(server->requests().size(), 2);
}

// The server takes one connection at a time, so the last request waits for twice the stall time.
TEST_F(UpstreamTest, ARequestInTheServersQueueHasNotStalled) {
  retry_policy.stall = 1s;
  const testing::LoopbackServer slow([&](const testing::HttpRequest&) {
    std::this_thread::sleep_for(100ms);
    return good;
  });
  TranslatorConfig config;
  config.upstream = slow.url();
  config.model = "hy-mt2";
  config.max_streams = 20;
  generator.emplace(config, retry_policy);
  std::vector<std::future<Reply>> replies(config.max_streams);
  for (auto& reply : replies) reply = Submit();
  for (auto& reply : replies) EXPECT_EQ(reply.get().text, "Salut");
}

TEST_F(UpstreamTest, TheKeyFollowsNoRedirectAndGoesToNoProxyForThisMachine) {
  const testing::LoopbackServer other([&](const testing::HttpRequest&) { return good; });
  const testing::TemporaryHome home(other.url());
  testing::SetVariable("http_proxy", other.url());
  Serve({{.status = 307, .headers = {{"Location", other.url()}}}});
  EXPECT_THAT(Failure(), HasSubstr("give the final URL"));
  EXPECT_THAT(other.requests(), ::testing::IsEmpty());
  generator.reset();
}

TEST_F(UpstreamTest, AForkedChildKeepsNoConnectionOpen) {
  Serve({endless, good});
  pid_t child = 0;
  const auto fork_and_stop = [&](std::string_view) {
    child = fork();
    while (child == 0) pause();
    return false;
  };
  Submit({.on_text = fork_and_stop}).get();
  ASSERT_GT(child, 0);
  std::future<Reply> next = Submit();
  const std::future_status status = next.wait_for(10s);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  EXPECT_EQ(status, std::future_status::ready);
}

TEST_F(UpstreamTest, RetriesWhatMayPassAFewTimes) {
  Serve({{.status = 429, .headers = {{"Retry-After", "1"}}}, {.status = 502}, good});
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(Submit().get().text, "Salut");
  EXPECT_GE(std::chrono::steady_clock::now() - start, 1s);

  Serve({{.status = 500, .body = R"({"error": "broken"})"}});
  EXPECT_THAT(Failure(), HasSubstr("HTTP 500: broken"));
  EXPECT_EQ(server->requests().size(), 4);

  Serve({{.status = 401, .body = "sk-secret is wrong"}});
  EXPECT_THAT(Failure(), AllOf(HasSubstr("--upstream-key"), Not(HasSubstr("secret"))));
  EXPECT_EQ(server->requests().size(), 1);
}

TEST_F(UpstreamTest, GoesOnAfterADropOnlyIfTheAnswerIsTheSame) {
  Serve({{.body = Event("S") + Event("al")}, good});
  std::string streamed;
  const Reply reply = Submit({.on_text = [&](std::string_view piece) {
                        streamed += piece;
                        return true;
                      }}).get();
  EXPECT_EQ(reply.text, "Salut");
  EXPECT_EQ(streamed, "Salut");

  Serve({{.body = Event("Bon")}, good});
  EXPECT_THAT(Failure(), HasSubstr("differed"));
}

// The server takes one connection at a time, so the last answer shows that the others were closed.
TEST_F(UpstreamTest, ClosesTheConnectionOfWhatIsNoLongerWanted) {
  Serve({endless, endless, good, endless});
  EXPECT_EQ(Submit({.on_text = [](std::string_view) { return false; }}).get().finish,
            Finish::kStopped);
  const auto flag = std::make_shared<std::atomic<bool>>(false);
  std::future<Reply> running = Submit({.context = {.cancelled = flag}});
  EXPECT_EQ(Submit({.context = {std::chrono::steady_clock::now() + 200ms}}).get().error->code(),
            ErrorCode::kDeadlineExceeded);
  *flag = true;
  EXPECT_EQ(running.get().error->code(), ErrorCode::kCancelled);
  EXPECT_EQ(Submit().get().text, "Salut");

  std::array unfinished = {Submit(), Submit()};
  generator.reset();
  for (auto& reply : unfinished) EXPECT_EQ(reply.get().error->code(), ErrorCode::kCancelled);
}

TEST_F(UpstreamTest, GivesUpOnSilenceAndOnAFlood) {
  retry_policy.stall = 300ms;
  Serve({endless});
  EXPECT_THAT(Failure(), HasSubstr("sent nothing"));
  Serve({{.body = ": " + std::string(2 << 20, 'a')}});
  EXPECT_THAT(Failure(), HasSubstr("longer than"));
}

}  // namespace
}  // namespace xiyi::generation
