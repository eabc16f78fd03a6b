#include "models/hub/server.h"

#include <sys/resource.h>

#include <csignal>

#include "hub/helpers.h"
#include "models/hub/sha256.h"

namespace xiyi::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;

constexpr const char* kTarget = "/a/b/resolve/c/weights";

class DownloadTest : public ::testing::Test {
 protected:
  DownloadTest() { server.retry_policy.first_backoff = 1ms; }

  void Fetch(const ProgressCallback& progress = {}) {
    hub::Download(server, kTarget, mock.Pinned().files[0], destination, progress);
  }

  auto Fetching() {
    return [this] { Fetch(); };
  }

  void ExpectFetches() {
    Fetch();
    EXPECT_TRUE(ReadBytes(destination) == bytes);
    EXPECT_FALSE(fs::exists(partial));
  }

  std::vector<std::string> Ranges() const {
    std::vector<std::string> ranges;
    for (const HttpRequest& request : mock.requests()) ranges.push_back(request.Header("range"));
    return ranges;
  }

  void AlwaysAnswer(const HttpResponse& answer) {
    mock.SetFault([answer](const HttpRequest&, HttpResponse& response) { response = answer; });
  }

  void FirstAnswer(const HttpResponse& answer) {
    mock.SetFault([answer, first = true](const HttpRequest&, HttpResponse& response) mutable {
      if (std::exchange(first, false)) response = answer;
    });
  }

  LoopbackServer::Handler Serving() const {
    return [this](const HttpRequest& request) { return ServeBytes(request, bytes); };
  }

  std::string bytes = Weights();
  MockHub mock{"a/b", "c", {{"weights", bytes}}};
  TemporaryHome home{mock.url()};
  hub::Server server{mock.url(), "", "THE_ENDPOINT", "THE_TOKEN"};
  fs::path destination = home.path() / "weights";
  fs::path partial = home.path() / "weights.xiyi.incomplete";
};

TEST(Sha256Test, MatchesPublishedDigests) {
  EXPECT_EQ(hub::Sha256({}), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(hub::Sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(EscapeUrlTest, KeepsOnlySlashes) {
  EXPECT_EQ(hub::EscapeUrl("a/b c&%2F/词.txt"), "a/b%20c%26%252F/%E8%AF%8D.txt");
  EXPECT_EQ(hub::EscapeUrl(""), "");
}

TEST_F(DownloadTest, ReportsProgressThatEndsAtTheTotal) {
  std::vector<uint64_t> reports;
  Fetch([&](std::string_view step, uint64_t done, uint64_t total) {
    EXPECT_EQ(step, "downloading weights");
    EXPECT_EQ(total, bytes.size());
    reports.push_back(done);
  });
  EXPECT_TRUE(std::ranges::is_sorted(reports));
  EXPECT_EQ(std::ranges::count(reports, bytes.size()), 1);
}

TEST_F(DownloadTest, AThrowingCallbackCancelsAndKeepsWhatArrived) {
  FirstAnswer({.body = bytes, .cut_after = 1000, .hangs = true});
  const auto cancel = [](std::string_view, uint64_t done, uint64_t) {
    if (done == 1000) throw Cancelled();
  };
  EXPECT_THROW(Fetch(cancel), Cancelled);
  EXPECT_FALSE(fs::exists(destination));
  ExpectFetches();
  EXPECT_THAT(Ranges(), ElementsAre("", "bytes=1000-"));
}

TEST_F(DownloadTest, AWholePartialFileNeedsNoRequest) {
  WriteBytes(partial, bytes);
  ExpectFetches();
  EXPECT_THAT(mock.requests(), IsEmpty());
}

TEST_F(DownloadTest, StartsAgainIfTheServerIgnoresRanges) {
  WriteBytes(partial, bytes.substr(0, 1000));
  AlwaysAnswer({.body = bytes});
  ExpectFetches();
  EXPECT_THAT(Ranges(), ElementsAre("bytes=1000-"));
}

TEST_F(DownloadTest, SurvivesManyDropsWhileItGainsGround) {
  for (const bool states_length : {true, false}) {
    mock.SetFault([=](const HttpRequest&, HttpResponse& response) {
      response.cut_after = 50'000;
      response.states_length = states_length;
    });
    ExpectFetches();
  }
  EXPECT_THAT(mock.requests(), SizeIs(24));
}

TEST_F(DownloadTest, GivesUpOnDropsThatGainNothing) {
  AlwaysAnswer({.body = bytes, .cut_after = 1000});
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "the connection was dropped"));
  EXPECT_THAT(mock.requests(), SizeIs(5));
  EXPECT_EQ(fs::file_size(partial), 1000);
}

TEST_F(DownloadTest, GivesUpOnASilentServer) {
  server.retry_policy.stall = 1s;
  AlwaysAnswer({.body = bytes, .cut_after = 0, .hangs = true});
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "sent nothing"));
  EXPECT_THAT(mock.requests(), SizeIs(1));
}

TEST_F(DownloadTest, GivesUpOnAConnectionThatNeverOpens) {
  server.retry_policy.connect = 100ms;
  server.endpoint.insert(4, "s");  // The server never answers a TLS handshake.
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "timed out"));
}

TEST_F(DownloadTest, NoNetworkNamesTheCauseTheUrlAndTheWaysOut) {
  const ClosedPort port;
  server.endpoint = std::string(port.url()).insert(7, "user:secret@");
  server.token = "secret";
  server.retry_policy.first_backoff = 1h;
  EXPECT_THAT(Fetching(),
              ThrowsMessage<Error>(AllOf(HasSubstr(port.url() + kTarget), HasSubstr("connect"),
                                         HasSubstr("THE_ENDPOINT"), HasSubstr("--model DIR"),
                                         Not(HasSubstr("secret")))));
}

TEST_F(DownloadTest, ExplainsEachStatusAndRetriesOnlyThoseThatMayPass) {
  const std::tuple<int, std::string, size_t> cases[] = {
      {401, "wants a token in THE_TOKEN (HTTP 401)", 1},
      {403, "forbidden", 1},
      {404, "no such model", 1},
      {416, "(HTTP 416)", 1},
      {302, "(HTTP 302)", 1},
      {429, "limiting requests", 4},
      {503, "the server failed; try again later (HTTP 503)", 4}};
  for (const auto& [status, cause, attempts] : cases) {
    const size_t before = mock.requests().size();
    AlwaysAnswer({.status = status, .body = "an error page"});
    EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, cause));
    EXPECT_EQ(mock.requests().size() - before, attempts) << status;
  }
  FirstAnswer({.status = 500, .body = "an error page"});
  ExpectFetches();
}

TEST_F(DownloadTest, NamesAWaitThatIsTooLong) {
  for (const auto& [name, value] : std::map<std::string, std::string>{
           {"Retry-After", "3600"}, {"ratelimit", R"("day";r=9;t=80000, "api"; r=0; t=3599)"}}) {
    AlwaysAnswer({.status = 429, .headers = {{name, value}}});
    EXPECT_THAT(Fetching(),
                FailsWith(ErrorCode::kNetwork, "HTTP 429, with a wait of 3600 seconds"));
  }
  EXPECT_THAT(mock.requests(), SizeIs(2));
}

TEST_F(DownloadTest, WaitsOutARateLimitInSightOfTheUser) {
  std::vector<uint64_t> seconds;
  server.progress = [&](std::string_view step, uint64_t done, uint64_t total) {
    EXPECT_THAT(step, HasSubstr("waiting"));
    if (total == 301) throw Cancelled();
    seconds.push_back(done);
  };
  FirstAnswer({.status = 429, .headers = {{"RateLimit", R"("resolvers";r=0;t=0)"}}});
  ExpectFetches();
  FirstAnswer({.status = 503, .headers = {{"RateLimit", R"("resolvers";r=40;t=200)"}}});
  ExpectFetches();
  EXPECT_THAT(seconds, ElementsAre(0, 1));
  FirstAnswer({.status = 429, .headers = {{"RateLimit", R"("api";r=0;t=300)"}}});
  EXPECT_THROW(Fetch(), Cancelled);
}

TEST_F(DownloadTest, TheWrongFileLeavesNothing) {
  const std::pair<HttpResponse, std::string> cases[] = {
      {{.body = std::string(bytes.size(), 'x')}, "its SHA-256 is"},
      {{.body = "<html>Log in</html>"}, "it has 19 bytes, not 600000"},
      {{.body = bytes + bytes, .states_length = false, .hangs = true}, "longer than the expected"}};
  for (const auto& [answer, cause] : cases) {
    AlwaysAnswer(answer);
    EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, cause));
    EXPECT_THAT(Tree(home.path()), IsEmpty());
  }
  EXPECT_THAT(mock.requests(), SizeIs(3));
}

TEST_F(DownloadTest, ABadPartialFileStartsOnceFromScratch) {
  WriteBytes(partial, "junk");
  ExpectFetches();
  WriteBytes(partial, bytes + "junk");
  ExpectFetches();
  WriteBytes(partial, "0");
  FirstAnswer({.status = 416});
  ExpectFetches();
  EXPECT_THAT(Ranges(), ElementsAre("bytes=4-", "", "", "bytes=1-", ""));

  WriteBytes(partial, "junk");
  AlwaysAnswer({.body = std::string(bytes.size(), 'x')});
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "SHA-256"));
  EXPECT_THAT(mock.requests(), SizeIs(7));
}

TEST_F(DownloadTest, AFullDiskIsNamed) {
  fs::create_symlink("/dev/full", partial);
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kIo, "No space left on device"));
}

TEST_F(DownloadTest, ResumesOnceThereIsRoom) {
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit small{100'000, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const auto fetch_with_little_room = [&] {
    setrlimit(RLIMIT_FSIZE, &small);
    const std::shared_ptr<rlimit> restore(&original, [](rlimit* r) { setrlimit(RLIMIT_FSIZE, r); });
    Fetch();
  };
  EXPECT_THAT(fetch_with_little_room, FailsWith(ErrorCode::kIo, "File too large"));
  std::signal(SIGXFSZ, handler);
  ExpectFetches();
  EXPECT_THAT(Ranges(), ElementsAre("", "bytes=100000-"));
}

TEST_F(DownloadTest, ARedirectElsewhereCarriesTheRangeButNotTheToken) {
  const LoopbackServer storage(Serving());
  AlwaysAnswer({.status = 302, .body = "moved", .headers = {{"Location", storage.url() + "/x"}}});
  server.token = "secret";
  WriteBytes(partial, bytes.substr(0, 10));
  ExpectFetches();
  EXPECT_EQ(mock.requests().at(0).Header("authorization"), "Bearer secret");
  EXPECT_EQ(storage.requests().at(0).Header("authorization"), "");
  EXPECT_EQ(storage.requests().at(0).Header("range"), "bytes=10-");
}

TEST_F(DownloadTest, ARedirectWithinTheHubKeepsTheToken) {
  FirstAnswer({.status = 307, .headers = {{"Location", kTarget}}});
  server.token = "secret";
  ExpectFetches();
  EXPECT_EQ(mock.requests().at(1).Header("authorization"), "Bearer secret");
}

TEST_F(DownloadTest, RefusesRedirectLoopsAndOtherProtocols) {
  AlwaysAnswer({.status = 302, .headers = {{"Location", kTarget}}});
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "redirects"));
  const fs::path local = home.path() / "local";
  WriteBytes(local, bytes);
  AlwaysAnswer({.status = 302, .headers = {{"Location", "file://" + local.string()}}});
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "\"file\""));
}

TEST_F(DownloadTest, UsesAProxyUnlessExempt) {
  const LoopbackServer proxy(Serving());
  SetVariable("http_proxy", proxy.url());
  ExpectFetches();
  EXPECT_EQ(proxy.requests().at(0).target, mock.url() + kTarget);
  EXPECT_THAT(mock.requests(), IsEmpty());
  SetVariable("no_proxy", "127.0.0.1");
  ExpectFetches();
  EXPECT_THAT(mock.requests(), SizeIs(1));
}

TEST_F(DownloadTest, NamesAProxyThatRefusesATunnel) {
  const LoopbackServer proxy([](const HttpRequest&) { return HttpResponse{.status = 407}; });
  SetVariable("HTTPS_PROXY", proxy.url());
  server.endpoint.insert(4, "s");
  server.token = "secret";
  EXPECT_THAT(Fetching(),
              FailsWith(ErrorCode::kNetwork, "proxy refused the connection (HTTP 407)"));
  EXPECT_EQ(proxy.requests().at(0).method, "CONNECT");
  EXPECT_EQ(proxy.requests().at(0).Header("authorization"), "");
}

TEST_F(DownloadTest, TrustsOnlyTheCertificatesItIsGiven) {
  const fs::path certificate = home.path() / "certificate.pem";
  const LoopbackServer secure(Serving(), certificate);
  server.endpoint = secure.url();
  EXPECT_THAT(Fetching(), FailsWith(ErrorCode::kNetwork, "SSL_CERT_FILE"));
  SetVariable("SSL_CERT_FILE", certificate);
  ExpectFetches();
}

TEST_F(DownloadTest, TextIsRetriedWholeAndLimited) {
  FirstAnswer({.body = bytes, .cut_after = 1000});
  EXPECT_TRUE(hub::GetText(server, kTarget, bytes.size()) == bytes);
  EXPECT_THAT([&] { hub::GetText(server, kTarget, 10); },
              FailsWith(ErrorCode::kNetwork, "longer than 10 bytes"));
}

}  // namespace
}  // namespace xiyi::testing
