#include "models/hub/hugging_face.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "hub/helpers.h"
#include "models/hub/server.h"
#include "models/hub/sha256.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAreArray;

class HuggingFaceTest : public ::testing::Test {
 protected:
  fs::path Fetch(const ProgressCallback& progress = {}) const {
    return hub::FetchFromHuggingFace(mock.Pinned(), progress);
  }

  // Python names a small file's blob by its git hash.
  void LeaveAsPythonDoes(const std::string& commit, const std::string& name) const {
    const std::string blob = name == "weights" ? hub::Sha256(files.at(name)) : "git-hash";
    WriteBytes(root / "blobs" / blob, files.at(name));
    fs::create_directories(root / "snapshots" / commit);
    fs::create_symlink("../../blobs/" + blob, root / "snapshots" / commit / name);
  }

  std::string AuthorizationSent() const {
    fs::remove_all(root);
    Fetch();
    return mock.requests().back().Header("authorization");
  }

  MockHub::Files files = {{"config.json", "{}"}, {"weights", Weights()}};
  MockHub mock{"owner/model", "abc", files};
  TemporaryHome home{mock.url()};
  fs::path root = home.path() / ".cache/huggingface/hub/models--owner--model";
  fs::path snapshot = root / "snapshots/abc";
};

TEST_F(HuggingFaceTest, WritesTheStandardLayoutOnce) {
  EXPECT_EQ(Fetch(), snapshot);
  ExpectHolds(snapshot, files);
  EXPECT_EQ(fs::read_symlink(snapshot / "weights"), "../../blobs/" + hub::Sha256(files["weights"]));
  EXPECT_THAT(Tree(root), SizeIs(7));
  EXPECT_EQ(Fetch(), snapshot);
  EXPECT_THAT(mock.requests(), SizeIs(2));
}

TEST_F(HuggingFaceTest, EachCacheVariableOverridesTheOneBefore) {
  const std::string tail = "models--owner--model/snapshots/abc";
  SetVariable("HF_HOME", "");
  SetVariable("XDG_CACHE_HOME", home.path() / "xdg");
  EXPECT_EQ(Fetch(), home.path() / "xdg/huggingface/hub" / tail);
  SetVariable("HF_HOME", "~/模型");
  EXPECT_EQ(Fetch(), home.path() / "模型/hub" / tail);
  SetVariable("HF_HUB_CACHE", home.path() / "cache/");
  SetVariable("HF_ENDPOINT", mock.url() + "/");
  EXPECT_EQ(Fetch(), home.path() / "cache" / tail);
}

TEST_F(HuggingFaceTest, UsesAnotherSnapshotOfflineWithoutWriting) {
  for (const auto& [name, bytes] : files) LeaveAsPythonDoes("other", name);
  const std::vector<std::string> before = Tree(home.path());
  SetVariable("HF_HUB_OFFLINE", "1");
  std::vector<std::string> steps;
  EXPECT_EQ(Fetch([&](std::string_view step, uint64_t, uint64_t) { steps.emplace_back(step); }),
            root / "snapshots/other");
  EXPECT_THAT(steps, ElementsAre("checking config.json", "checking weights"));
  EXPECT_THAT(Tree(home.path()), UnorderedElementsAreArray(before));
}

TEST_F(HuggingFaceTest, GathersScatteredFilesOffline) {
  LeaveAsPythonDoes("other", "config.json");
  WriteBytes(root / "blobs" / hub::Sha256(files["weights"]), files["weights"]);
  SetVariable("HF_HUB_OFFLINE", "1");
  ExpectHolds(Fetch(), files);
}

TEST_F(HuggingFaceTest, ReplacesDamagedFilesUnlessOffline) {
  const std::function<void()> damages[] = {
      [&] { WriteBytes(snapshot / "weights", std::string(files["weights"].size(), 'x')); },
      [&] { fs::resize_file(snapshot / "weights", 10); },
      [&] { fs::remove(fs::canonical(snapshot / "weights")); }};
  Fetch();
  for (const auto& damage : damages) {
    damage();
    SetVariable("TRANSFORMERS_OFFLINE", "True");
    EXPECT_THAT(
        [&] { Fetch(); },
        FailsWith(ErrorCode::kNetwork, "weights is missing or damaged, and TRANSFORMERS_OFFLINE"));
    SetVariable("TRANSFORMERS_OFFLINE", "0");
    ExpectHolds(Fetch(), files);
  }
  EXPECT_THAT(mock.requests(), SizeIs(5));
}

TEST_F(HuggingFaceTest, OfflineWithNoCopyTouchesNothing) {
  SetVariable("HF_HUB_OFFLINE", "yes");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "HF_HUB_OFFLINE"));
  EXPECT_THAT(mock.requests(), IsEmpty());
  EXPECT_THAT(Tree(home.path()), IsEmpty());
}

TEST_F(HuggingFaceTest, ACacheThatCannotBeCreatedIsNamed) {
  WriteBytes(home.path() / ".cache", "a file");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kIo, ".cache/huggingface"));
}

TEST_F(HuggingFaceTest, SendsTheTokenOfTheVariableOrTheFile) {
  SetVariable("XIYI_SEND_TOKEN_TO", mock.url());
  EXPECT_EQ(AuthorizationSent(), "");
  WriteBytes(home.path() / ".cache/huggingface/token", "saved\n");
  EXPECT_EQ(AuthorizationSent(), "Bearer saved");
  SetVariable("HF_TOKEN", "given");
  EXPECT_EQ(AuthorizationSent(), "Bearer given");
  SetVariable("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
  EXPECT_EQ(AuthorizationSent(), "");
}

// It makes no request.
TEST_F(HuggingFaceTest, OnlyTheHubAndMirrorsThatTheUserNamesGetTheToken) {
  SetVariable("HF_TOKEN", "secret");
  SetVariable("XIYI_SEND_TOKEN_TO", "a.test, http://b.test:8080/,");
  for (const char* endpoint : {"", "huggingface.co", "https://HuggingFace.co:443/",
                               "https://a.test/hub", "http://b.test:8080"}) {
    SetVariable("HF_ENDPOINT", endpoint);
    EXPECT_EQ(hub::HuggingFace().token, "secret") << endpoint;
  }
  for (const char* endpoint :
       {"http://huggingface.co", "https://huggingface.co:8443", "https://huggingface.co.c.test",
        "https://huggingface.co@c.test", "https://c.test/huggingface.co", "http://a.test",
        "https://x.a.test", "http://b.test", "://"}) {
    SetVariable("HF_ENDPOINT", endpoint);
    EXPECT_EQ(hub::HuggingFace().token, "") << endpoint;
  }
}

TEST_F(HuggingFaceTest, AGatedModelAtAMirrorSaysHowToSendTheToken) {
  WriteBytes(home.path() / ".cache/huggingface/token", "saved\n");
  mock.SetFault([](const HttpRequest& request, HttpResponse& response) {
    if (request.Header("authorization").empty()) response = {.status = 401};
  });
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "XIYI_SEND_TOKEN_TO=" + mock.url()));
  SetVariable("XIYI_SEND_TOKEN_TO", mock.url());
  ExpectHolds(Fetch(), files);
}

TEST_F(HuggingFaceTest, ARejectedTokenIsNamed) {
  SetVariable("XIYI_SEND_TOKEN_TO", mock.url());
  SetVariable("HF_TOKEN", "secret");
  mock.SetFault([](const HttpRequest&, HttpResponse& response) { response = {.status = 401}; });
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "renew or remove HF_TOKEN"));
}

TEST_F(HuggingFaceTest, ThreadsShareOneDownload) {
  InFourThreads([&] { ExpectHolds(Fetch(), files); });
  EXPECT_THAT(mock.requests(), SizeIs(2));
}

TEST_F(HuggingFaceTest, TakesOverFromAProcessThatDiesHoldingTheLock) {
  mock.SetFault([](const HttpRequest& request, HttpResponse& response) {
    if (request.target.ends_with("weights") && request.Header("range").empty()) {
      response.cut_after = 1000;
      response.hangs = true;
    }
  });
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    try {
      Fetch([](std::string_view, uint64_t done, uint64_t) {
        if (done == 1000) raise(SIGSTOP);
      });
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, WUNTRACED);
  ASSERT_TRUE(WIFSTOPPED(status));
  auto second = std::async(std::launch::async, [&] { return Fetch(); });
  EXPECT_EQ(second.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  ExpectHolds(second.get(), files);
  EXPECT_EQ(mock.requests().back().Header("range"), "bytes=1000-");
}

class LatestTest : public ::testing::Test {
 protected:
  fs::path Fetch(bool verify = false, std::string_view name = "owner/model") {
    const auto before = [this] { asked_before.push_back(mock.requests().size()); };
    return hub::FetchLatestFromHuggingFace({std::string(name), "", {}, before, verify});
  }

  void ReplaceInAnswers(const std::string& old, const std::string& now) {
    mock.SetFault([=](const HttpRequest&, HttpResponse& response) {
      const size_t at = response.body.find(old);
      if (at != std::string::npos) response.body.replace(at, old.size(), now);
    });
  }

  MockHub::Files files = {
      {"config.json", R"({"layers":1})"},
      {"tokenizer.json", "{}"},
      {"model.safetensors.index.json",
       R"({"weight_map":{"x":"model-1.safetensors","y":"model-2.safetensors"}})"},
      {"model-1.safetensors", Weights(1000)},
      {"model-2.safetensors", Weights(2000)},
      {"README.md", "unwanted"}};
  MockHub mock{"owner/model", "abc", files};
  TemporaryHome home{mock.url()};
  fs::path root = home.path() / ".cache/huggingface/hub/models--owner--model";
  fs::path snapshot = root / "snapshots/abc";
  std::vector<size_t> asked_before;  // Requests made by the time of each before_download.
};

TEST_F(LatestTest, DownloadsWhatIsWantedAndThenNeedsNoNetwork) {
  EXPECT_EQ(Fetch(), snapshot);
  files.erase("README.md");
  ExpectHolds(snapshot, files);
  EXPECT_THAT(Tree(snapshot), SizeIs(files.size()));
  EXPECT_EQ(ReadBytes(root / "refs/main"), "abc");
  // As `git hash-object` gives it.
  EXPECT_EQ(fs::read_symlink(snapshot / "tokenizer.json"),
            "../../blobs/9e26dfeeb6e641a33dae4961196235bdb965b21b");

  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(Fetch(), snapshot);
  EXPECT_THAT(asked_before, ElementsAre(0));
}

// Python keeps large files outside the model's folder. The command is that of docs/deploy.md.
TEST_F(LatestTest, TheDocumentedCopyWorksOffline) {
  Fetch();
  const fs::path blob = fs::canonical(snapshot / "model-1.safetensors");
  fs::create_directories(root / "../blobs/ab");
  fs::rename(blob, root / "../blobs/ab/abc");
  fs::create_symlink("../../blobs/ab/abc", blob);
  SetVariable("HF_HUB_CACHE", home.path() / "copy");
  // NOLINTNEXTLINE(bugprone-command-processor)
  ASSERT_EQ(std::system("cd && tar -chf model.tar --exclude=blobs -C ~/.cache/huggingface/hub "
                        "models--owner--model && mkdir copy && tar -xf model.tar -C copy"),
            0);
  fs::remove_all(home.path() / ".cache");
  SetVariable("HF_HUB_OFFLINE", "1");
  files.erase("README.md");
  ExpectHolds(Fetch(), files);
}

TEST_F(LatestTest, CompletesASnapshotThatLacksAnyFile) {
  Fetch();
  files.erase("README.md");
  for (const auto& [name, bytes] : files) {
    fs::remove(fs::canonical(snapshot / name));
    SetVariable("HF_HUB_OFFLINE", "1");
    EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "missing or unfinished")) << name;
    SetVariable("HF_HUB_OFFLINE", "0");
    const size_t before = mock.requests().size();
    ExpectHolds(Fetch(), files);
    EXPECT_THAT(mock.requests(), SizeIs(before + 3));
  }
}

TEST_F(LatestTest, HashesOnlyWhenAskedAndThenRepairs) {
  Fetch();
  WriteBytes(fs::canonical(snapshot / "config.json"), R"({"layers":2})");
  WriteBytes(fs::canonical(snapshot / "model-1.safetensors"), std::string(1000, 'x'));
  EXPECT_EQ(ReadBytes(Fetch() / "config.json"), R"({"layers":2})");
  files.erase("README.md");
  ExpectHolds(Fetch(/*verify=*/true), files);
}

TEST_F(LatestTest, RefusesAWrongSmallFile) {
  ReplaceInAnswers(R"("layers":1)", R"("layers":2)");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "its git hash is"));
  EXPECT_FALSE(fs::exists(root / "refs/main"));
}

TEST_F(LatestTest, SaysWhatIsMissing) {
  EXPECT_THAT([&] { Fetch(false, "owner/other"); },
              FailsWith(ErrorCode::kNetwork, "cannot look up the model owner/other"));
  for (const char* name : {"", "a/b/c", "../b", "a/..", "/a", "a/", "a b", "a?b"}) {
    EXPECT_THAT([&] { Fetch(false, name); }, FailsWith(ErrorCode::kInvalidArgument, "owner/model"));
  }
  ReplaceInAnswers(R"("path":"tokenizer.json")", R"("path":"vocab.txt")");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kModel, "lacks tokenizer.json"));
  EXPECT_FALSE(fs::exists(root));
  ReplaceInAnswers(R"("path":"model-2.safetensors")", R"("path":"README.md")");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kModel, "lacks model-2.safetensors"));
}

TEST_F(LatestTest, MakesNoPathOfWhatTheHubSays) {
  const std::vector<std::pair<std::string, std::string>> changes = {
      {R"("sha":"abc")", R"("sha":"../x")"},
      {R"("path":"model-1.safetensors")", R"("path":"../1.gguf")"},
      {R"("path":"model-1.safetensors")", R"("path":"model/../../1.safetensors")"},
      {R"("path":"model-1.safetensors")", R"("path":"a\u0000b.gguf")"},
      {R"("lfs":{"oid":")", R"("lfs":{"oid":"../)"},
      {R"("size":1000)", R"("size":"large")"}};
  for (const auto& [old, now] : changes) {
    ReplaceInAnswers(old, now);
    EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "the answer")) << now;
    EXPECT_THAT(Tree(home.path()), IsEmpty());
  }
}

}  // namespace
}  // namespace xiyi::testing
