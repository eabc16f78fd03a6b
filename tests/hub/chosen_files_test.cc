

#include "hub/helpers.h"
#include "hub/mock_hub.h"
#include "models/hub/hugging_face.h"
#include "support/errors.h"

namespace xiyi::testing {
namespace {

class ChosenFilesTest : public ::testing::Test {
 protected:
  static fs::path Fetch() {
    const auto enters = [](std::string_view folder) { return folder != "onnx"; };
    const auto choose = [](std::vector<std::string> paths) {
      std::erase(paths, "README.md");
      return paths;
    };
    return hub::FetchChosenFromHuggingFace("owner/model", {enters, choose}, {});
  }

  static std::vector<std::string> Fetched() {
    return hub::FilesIn(Fetch(), [](std::string_view) { return true; });
  }

  MockHub mock{"owner/model",
               "abc",
               {{"config.json", "{}"},
                {"1_Pooling/config.json", "[]"},
                {"onnx/model.onnx", "x"},
                {"README.md", "y"}}};
  TemporaryHome home{mock.url()};
  fs::path root = home.path() / ".cache/huggingface/hub/models--owner--model";
  std::vector<std::string> chosen = {"1_Pooling/config.json", "config.json"};
};

TEST_F(ChosenFilesTest, DownloadsThemFromFoldersTooAndThenNeedsNoNetwork) {
  EXPECT_EQ(Fetched(), chosen);
  EXPECT_EQ(ReadBytes(Fetch() / "1_Pooling/config.json"), "[]");
  const size_t requests = mock.requests().size();
  Fetch();
  EXPECT_EQ(mock.requests().size(), requests);
  fs::remove(Fetch() / "1_Pooling/config.json");
  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_THAT(Fetch, FailsWith(ErrorCode::kNetwork, "missing or unfinished"));
  SetVariable("HF_HUB_OFFLINE", "0");
  EXPECT_EQ(Fetched(), chosen);
}

TEST_F(ChosenFilesTest, CompletesASnapshotThatPythonMadeUnlessItIsOffline) {
  SetVariable("HF_HUB_OFFLINE", "1");
  EXPECT_THAT(Fetch, FailsWith(ErrorCode::kNetwork, "owner/model is missing"));
  WriteBytes(root / "refs/main", "abc");
  WriteBytes(root / "snapshots/abc/config.json", "{}");
  EXPECT_THAT(Fetched(), ::testing::ElementsAre("config.json"));
  SetVariable("HF_HUB_OFFLINE", "0");
  EXPECT_EQ(Fetched(), chosen);
}

TEST_F(ChosenFilesTest, RefusesAPathThatLeavesItsFolder) {
  mock.SetFault([](const HttpRequest&, HttpResponse& response) {
    const size_t at = response.body.find("1_Pooling/config");
    if (at != std::string::npos) response.body.insert(at + 10, "../../");
  });
  EXPECT_THAT(Fetch, FailsWith(ErrorCode::kNetwork, "no file's name"));
}

}  // namespace
}  // namespace xiyi::testing
