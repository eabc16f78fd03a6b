#include "files/rows/documents.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/file.h"
#include "rows/fixtures.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::rows {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using xiyi::testing::FailsWith;

using Documents = FilesTest;

Strings Sources(const std::vector<Row>& rows) {
  Strings sources;
  std::ranges::transform(rows, std::back_inserter(sources), &Row::source);
  return sources;
}

TEST_F(Documents, AreARowEachInNaturalOrder) {
  fs::create_directories(Path("a/.git"));
  fs::create_directory_symlink(Path("a"), Path("a/loop"));
  ASSERT_EQ(mkfifo(Path("pipe.txt").c_str(), 0600), 0);
  for (const char* name : {"第10周.txt", "第2周.TXT", "a/1.srt", "B.md", "a b.vtt", "scan.pdf",
                           "~$open.docx", ".hidden.txt", "a/.git/x.txt", "Thumbs.db"}) {
    Save(name, "\xEF\xBB\xBF一\r\n二");
  }
  const std::vector<Row> rows = ReadAll({.path = Path("")});
  ASSERT_EQ(Sources(rows), (Strings{"a/1.srt", "a b.vtt", "B.md", "第2周.TXT", "第10周.txt"}));
  EXPECT_EQ(FieldsAsJson(rows)[2], R"({"file":"B.md","text":"一\r\n二"})");
  EXPECT_TRUE(rows[0].transcript && rows[1].transcript && !rows[2].transcript);
  EXPECT_THAT(rows[0].warning,
              AllOf(HasSubstr(R"("a/loop", "pipe.txt", "scan.pdf")"), Not(HasSubstr("open"))));
}

TEST_F(Documents, ABadOneHarmsNoOther) {
  const std::string good = Save("z.txt", "好");
  const std::vector<Row> rows = ReadAll(
      {.path = Save("a.docx", "no zip"),
       .max_row_bytes = 10,
       .more_paths = {Save("b.txt", "\xC4\xE3\xBA\xC3"), Path("missing.txt"), Save("c.csv", "text"),
                      Save("d.md", "far too long a text"), Save("~$e.docx", ""), good, good}});
  const Strings causes = {"not a docx", "--encoding", "No such file", "not a .txt", "longer than"};
  ASSERT_EQ(rows.size(), causes.size() + 1);
  for (size_t i = 0; i < causes.size(); ++i) EXPECT_THAT(rows[i].error, HasSubstr(causes[i]));
  EXPECT_EQ(rows.back().source, good);
  EXPECT_EQ(rows.back().text + rows.back().error, "好");
}

TEST_F(Documents, MayDifferInTheirEncoding) {
  Save("a.txt", "\xC4\xE3\xBA\xC3");
  Save("b.txt", "你好");
  EXPECT_EQ(Texts(ReadAll({.path = Path(""), .encoding = "gbk"})), (Strings{"你好", "你好"}));
}

TEST_F(Documents, AreNoTables) {
  const std::string table = Save("a.csv", "text\n一");
  EXPECT_THAT([&] { ReadAll({.path = Path("")}); }, FailsWith(kInvalid, "a.csv"));
  EXPECT_THAT([&] { ReadAll({.path = table, .more_paths = {table}}); },
              FailsWith(kInvalid, "several inputs must be"));
  EXPECT_THAT([&] { ReadAll({.path = Path(""), .column = "a"}); }, FailsWith(kInvalid, "--column"));
}

TEST(NaturalOrder, IsTotal) {
  xiyi::testing::Random random(3);
  Strings names(200);
  for (std::string& name : names) {
    for (size_t size = random.Below(6); size > 0; --size) name += "0019aA/. \xE4"[random.Below(10)];
  }
  std::ranges::stable_sort(names, IsNaturallyBefore);
  for (size_t i = 0; i < names.size(); ++i) {
    for (size_t j = i; j < names.size(); ++j) {
      ASSERT_EQ(IsNaturallyBefore(names[i], names[j]), names[i] != names[j]);
      ASSERT_FALSE(IsNaturallyBefore(names[j], names[i]));
    }
  }
  EXPECT_TRUE(IsNaturallyBefore("99999999999999999999999", "100000000000000000000000"));
}

}  // namespace
}  // namespace xiyi::rows
