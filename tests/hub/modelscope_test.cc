#include "models/hub/modelscope.h"

#include "hub/helpers.h"

namespace xiyi::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

class ModelScopeTest : public ::testing::Test {
 protected:
  fs::path Fetch(bool verify = false, const ProgressCallback& progress = {}) const {
    return hub::FetchFromModelScope("iic/rex.1", "v1.2", wanted, progress, verify);
  }

  void Leave(const fs::path& folder) const {
    for (const auto& [name, bytes] : files) WriteBytes(folder / name, bytes);
  }

  void List(const std::string& listing) {
    mock.SetFault([listing](const HttpRequest& request, HttpResponse& response) {
      if (request.target.ends_with("Recursive=True")) response.body = listing;
    });
  }

  std::vector<hub::WantedFile> wanted = {
      {"config.json", true}, {"weights", true}, {"optional", false}, {"absent", false}};
  MockHub::Files files = {{"config.json", "{}"}, {"weights", Weights()}, {"optional", "yes"}};
  MockHub mock{"iic/rex.1", "v1.2", files};
  TemporaryHome home{mock.url()};
  fs::path root = home.path() / ".cache/modelscope";
  fs::path snapshot = root / "models/iic--rex.1/snapshots/v1.2";
};

TEST_F(ModelScopeTest, AFinishedDownloadNeedsNoNetworkAndNoHashing) {
  EXPECT_EQ(Fetch(), snapshot);
  ExpectHolds(snapshot, files);
  EXPECT_THAT(Tree(snapshot), SizeIs(3));
  EXPECT_EQ(Fetch(false, [](std::string_view step, uint64_t, uint64_t) { ADD_FAILURE() << step; }),
            snapshot);
  EXPECT_THAT(mock.requests(), SizeIs(4));
}

TEST_F(ModelScopeTest, FetchesOnlyWantedFiles) {
  wanted.resize(1);
  EXPECT_THAT(Tree(Fetch()), SizeIs(1));
}

TEST_F(ModelScopeTest, ADownloadThatLacksOnlyAnOptionalFileIsUnfinished) {
  mock.SetFault([](const HttpRequest& request, HttpResponse& response) {
    if (request.target.ends_with("optional")) response.body = "bad";
  });
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "SHA-256"));
  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "unfinished, and HF_HUB_OFFLINE"));
  SetVariable("HF_HUB_OFFLINE", "");
  mock.SetFault({});
  ExpectHolds(Fetch(), files);
  EXPECT_THAT(mock.requests(), SizeIs(6));
}

TEST_F(ModelScopeTest, FinishesWhatPythonBegan) {
  for (const char* partial : {"optional.incomplete", "._____temp/optional"}) {
    fs::remove_all(root);
    Leave(snapshot);
    fs::remove(snapshot / "optional");
    WriteBytes(snapshot / partial, "y");
    ExpectHolds(Fetch(), files);
  }
  EXPECT_THAT(mock.requests(), SizeIs(4));
}

TEST_F(ModelScopeTest, FindsEveryLayoutOfThePythonClient) {
  SetVariable("MODELSCOPE_CACHE", "~/elsewhere");
  for (const char* layout :
       {"damo/rex___1", "hub/damo/rex___1", "models/damo--rex.1/snapshots/v1.2", "iic/rex___1",
        "hub/iic/rex___1", "hub/models/iic/rex___1", "models/iic/rex___1",
        "models/iic--rex.1/snapshots/v1.2"}) {
    const fs::path folder = home.path() / "elsewhere" / layout;
    Leave(folder);
    WriteBytes(folder / ".mv", "Revision:v1.2,CreatedAt:1");
    EXPECT_EQ(Fetch(), folder);
  }
  EXPECT_THAT(mock.requests(), IsEmpty());
}

TEST_F(ModelScopeTest, TakesOnlyMatchingFilesFromOtherRevisions) {
  const fs::path old = root / "hub/iic/rex___1";
  Leave(old);
  WriteBytes(old / ".mv", "Revision:v1.2.0,CreatedAt:1");
  WriteBytes(old / "config.json", "[]");
  fs::remove(old / "optional");
  WriteBytes(snapshot.parent_path() / "master/optional", "yes");
  EXPECT_EQ(Fetch(), snapshot);
  ExpectHolds(snapshot, files);
  EXPECT_THAT(mock.requests(), SizeIs(2));
  EXPECT_EQ(ReadBytes(old / "config.json"), "[]");
}

TEST_F(ModelScopeTest, VerifyReplacesOnlyDamagedFiles) {
  const fs::path old = root / "hub/models/iic/rex___1";
  Leave(old);
  EXPECT_EQ(Fetch(true), old);
  WriteBytes(old / "config.json", "[]");
  ExpectHolds(Fetch(true), files);
  EXPECT_EQ(Fetch(), snapshot);
  WriteBytes(snapshot / "optional", "bad");
  ExpectHolds(Fetch(true), files);
  EXPECT_THAT(mock.requests(), SizeIs(5));

  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(Fetch(), snapshot);
  EXPECT_THAT([&] { Fetch(true); }, FailsWith(ErrorCode::kNetwork, "HF_HUB_OFFLINE"));
}

TEST_F(ModelScopeTest, ReadsTheDomainAndTheToken) {
  const fs::path certificate = home.path() / "certificate.pem";
  const LoopbackServer secure(
      [&](const HttpRequest& request) {
        return HttpResponse{.status = 302, .headers = {{"Location", mock.url() + request.target}}};
      },
      certificate);
  SetVariable("SSL_CERT_FILE", certificate);
  SetVariable("MODELSCOPE_DOMAIN", secure.url().substr(std::string_view("https://").size()));
  SetVariable("MODELSCOPE_ENDPOINT", "");
  SetVariable("MODELSCOPE_API_TOKEN", "secret");
  SetVariable("HF_TOKEN", "for another hub");
  ExpectHolds(Fetch(), files);
  for (const HttpRequest& request : secure.requests())
    EXPECT_EQ(request.Header("authorization"), "");
  SetVariable("XIYI_SEND_TOKEN_TO", secure.url());
  Fetch(true);
  EXPECT_EQ(secure.requests().back().Header("authorization"), "Bearer secret");
  EXPECT_EQ(mock.requests().back().Header("authorization"), "");
}

TEST_F(ModelScopeTest, NamesWhatTheHubLacks) {
  EXPECT_THAT([&] { hub::FetchFromModelScope("iic/rex.1", "v9", wanted, {}); },
              FailsWith(ErrorCode::kNetwork, "(HTTP 404). Set MODELSCOPE_ENDPOINT"));
  wanted.back().required = true;
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kModel, "no absent in iic/rex.1 at v1.2"));
  EXPECT_THAT(Tree(home.path()), IsEmpty());
}

TEST_F(ModelScopeTest, RefusesListingsOfAnotherShape) {
  const std::pair<std::string, std::string> cases[] = {
      {"<html>", "not valid JSON"},
      {"[]", "not a list of files"},
      {R"({"Data":{"Files":[{"Path":"weights","Size":"big"}]}})", "not a list of files"},
      {R"({"Code":1,"Data":null,"Message":"模型不存在"})", "模型不存在"}};
  for (const auto& [listing, cause] : cases) {
    List(listing);
    EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, cause));
  }
}

TEST_F(ModelScopeTest, AFileListedWithoutAHashIsCheckedBySize) {
  wanted.resize(1);
  WriteBytes(snapshot.parent_path() / "master/config.json", "[]");
  List(R"({"Data":{"Files":[{"Path":"config.json","Size":3,"Sha256":""}]}})");
  EXPECT_THAT([&] { Fetch(); }, FailsWith(ErrorCode::kNetwork, "2 bytes, not 3"));
  List(R"({"Data":{"Files":[{"Path":"config.json","Size":2,"Sha256":null}]}})");
  EXPECT_EQ(ReadBytes(Fetch() / "config.json"), "{}");
}

TEST_F(ModelScopeTest, ThreadsShareOneDownload) {
  InFourThreads([&] { ExpectHolds(Fetch(), files); });
  EXPECT_EQ(
      std::ranges::count_if(mock.requests(),
                            [](const HttpRequest& r) { return r.target.ends_with("weights"); }),
      1);
}

}  // namespace
}  // namespace xiyi::testing
