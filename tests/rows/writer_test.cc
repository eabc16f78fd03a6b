#include "files/rows/writer.h"

#include <sys/resource.h>

#include <string>

#include "base/file.h"
#include "base/format.h"
#include "base/text/unicode.h"
#include "rows/fixtures.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::rows {
namespace {

using ::testing::HasSubstr;
using xiyi::testing::FailsWith;
using xiyi::testing::Random;

constexpr OutputFormat kJsonLines = OutputFormat::kJsonLines;
constexpr OutputFormat kCsv = OutputFormat::kCsv;
const std::string kBom = "\xEF\xBB\xBF";

class Output : public FilesTest {
 protected:
  // Does what the command does, with each text as its own result. Returns the output.
  std::string Process(const std::string& input, OutputFormat format, bool resume = false) {
    const auto reader = OpenReader({input});
    const auto writer = OpenWriter({.path = Path("out"),
                                    .format = format,
                                    .input_columns = reader->columns(),
                                    .added_columns = added_,
                                    .resume = resume});
    errors_ = 0;
    for (Row row; reader->Next(row);) {
      if (writer->AlreadyWritten(row)) continue;
      errors_ += row.error.empty() ? 0 : 1;
      if (const EarlierRow earlier = writer->Recall(row); earlier.settled) {
        writer->WriteAgain(earlier);
        continue;
      }
      if (row.error.empty() && row.text != failing_) {
        writer->Write(row, {{added_[0], row.text}}, rows::Outcome::kAnswered);
      } else {
        writer->Write(row, {{"error", "bad"}}, rows::Outcome::kFailed);
      }
    }
    writer->Finish();
    errors_ += writer->earlier_errors();
    return Written();
  }

  std::string Written() const { return ReadFile(Path("out"), 1 << 24); }

  Strings added_ = {"results", "error"};
  std::string failing_;  // A text.
  size_t errors_ = 0;
};

TEST_F(Output, JsonLinesKeepsTheInputsColumns) {
  EXPECT_EQ(Process(Save("a.csv", "error,内容,input_error,output\na,一,b,c\n"), kJsonLines),
            R"({"input_input_error":"a","内容":"一","input_error":"b","output":"c","text":"一",)"
            R"("results":"一"})"
            "\n");
  fs::remove(Path("out"));
  EXPECT_EQ(Process(Save("a.jsonl", "{\"id\":1e30}\nx\n"), kJsonLines),
            R"({"id":1e30,"text":"{\"id\":1e30}","error":"bad"})"
            "\n"
            R"({"text":"x","error":"bad"})"
            "\n");
}

TEST_F(Output, CsvIsWhatExcelOpens) {
  EXPECT_EQ(Process(Save("a.csv", "results;text\n007;\"a,\"\"b\"\"\n\"\n2;二;三\n"), kCsv),
            kBom + "input_results,text,results,error\r\n" +
                "007,\"a,\"\"b\"\"\n\",\"a,\"\"b\"\"\n\",\r\n2,二,二,,三\r\n");
  fs::remove(Path("out"));
  EXPECT_EQ(Process(Save("a.csv", "id,text\n"), kCsv), kBom + "id,text,results,error\r\n");
}

TEST_F(Output, CsvFromJsonLinesLosesNoField) {
  const std::string input = Save("a.jsonl", R"({"id":1,"text":"一"})"
                                            "\n"
                                            R"({"text":"二","new":[1],"id":null})");
  EXPECT_EQ(Process(input, kCsv), kBom + "id,text,other_fields,results,error\r\n1,一,,一,\r\n" +
                                      ",二,\"{\"\"new\"\":[1]}\",二,\r\n");
}

TEST_F(Output, NoCsvCellIsAFormula) {
  added_ = {"=label"};
  for (const std::string cell : {"=1+1", "+86", "-1+1", "-inf", "@a", " =1", "＝1"}) {
    EXPECT_EQ(Process(Save("a.txt", cell), kCsv),
              Formatted("{0}text,'=label\r\n'{1},'{1}\r\n", kBom, cell));
  }
  EXPECT_THAT(Process(Save("a.txt", "\ta"), kCsv), HasSubstr("\n\"'\ta\","));
  EXPECT_THAT(Process(Save("a.txt", "-1.5"), kCsv), HasSubstr("\n-1.5,"));
}

TEST_F(Output, AnyTextSurvivesARoundTrip) {
  Random random(3);
  for (const OutputFormat format : {kJsonLines, kCsv}) {
    Strings texts;
    const auto writer = OpenWriter({Path(format == kCsv ? "a.csv" : "a.jsonl"), format, {"text"}});
    for (int count = 0; count < 2000; ++count) {
      Row row;
      row.text = "a";
      for (int piece = 0; piece < 3; ++piece)
        row.text += random.Text(4) + "\",;\r"[random.Below(4)];
      row.fields = {{"text", row.text}};
      writer->Write(row, OrderedJson::object(), rows::Outcome::kAnswered);
      texts.push_back(text::ToValidUtf8(row.text));
    }
    writer->Finish();
    EXPECT_TRUE(Texts(ReadAll({Path(format == kCsv ? "a.csv" : "a.jsonl")})) == texts);
  }
}

TEST_F(Output, ResumesAfterACutAtEveryByte) {
  const Strings inputs = {
      Save("a.jsonl",
           "{\"text\":\"一\\r\\n\\\"\\r\\n\",\"id\":1}\nbad\n{\"text\":\"=二\",\"error\":2}\n"),
      Save("a.csv", "id,text\n1,\"一\r\n\"\n2,\xFF\xFF\n3,三,四\n3,三,四\n")};
  for (const std::string& input : inputs) {
    for (const OutputFormat format : {kJsonLines, kCsv}) {
      fs::remove(Path("out"));
      const std::string whole = Process(input, format, /*resume=*/true);
      for (size_t size = 0; size <= whole.size(); ++size) {
        Save("out", whole.substr(0, size));
        ASSERT_EQ(Process(input, format, /*resume=*/true), whole) << size;
        ASSERT_EQ(errors_, 1) << size;
      }
    }
  }
}

TEST_F(Output, RefusesToResumeAnotherOutputAndLeavesIt) {
  for (const OutputFormat format : {kJsonLines, kCsv}) {
    added_ = {"results", "error"};
    const std::string whole = Process(Save("a.csv", "text,id\n一,1\n二,22\n"), format);
    const auto resume = [&](const char* csv) {
      return [&, csv] { Process(Save("a.csv", csv), format, /*resume=*/true); };
    };
    EXPECT_THAT(resume("text,id\n一,1\n二,2\n"), FailsWith(kInvalid, "its row 2 is not line 3"));
    EXPECT_THAT(resume("text,id\n一,1\n"), FailsWith(kInvalid, "more rows"));
    EXPECT_THAT(resume("text\n一\n二\n"), FailsWith(kInvalid, "cannot resume"));
    added_ = {"output", "error"};
    EXPECT_THAT(resume("text,id\n一,1\n二,22\n"), FailsWith(kInvalid, "cannot resume"));
    EXPECT_EQ(Written(), whole);

    Save("out", "my notes");
    EXPECT_THAT(resume("text\n一\n"), FailsWith(kInvalid, "cannot resume"));
    EXPECT_EQ(Written(), "my notes");
  }
}

TEST_F(Output, RetriesAFailedRowAfterACutOfTheRetryAtEveryByte) {
  const std::string input = Save("a.csv", "id,text\n1,一\n2,二\n3,\"三\n\"\n");
  for (const OutputFormat format : {kJsonLines, kCsv}) {
    fs::remove(Path("out"));
    failing_.clear();
    const std::string whole = Process(input, format);
    const std::string record = ReadFile(Path(".out.xiyi"), 1 << 16);
    for (size_t size = 0; size <= whole.size(); ++size) {
      fs::remove(Path("out"));
      failing_ = "二";
      ASSERT_NE(Process(input, format), whole);
      Save("out.xiyi-new", whole.substr(0, size));
      Save(".out.xiyi-new.xiyi", record);
      failing_ = "三\n";  // So it must come from the output.
      ASSERT_EQ(Process(input, format, /*resume=*/true), whole) << size;
      ASSERT_FALSE(fs::exists(Path("out.xiyi-new")));
    }
  }
}

TEST_F(Output, RefusesAFileInUse) {
  const auto first = OpenWriter({Path("b")});
  EXPECT_THAT([&] { OpenWriter({Path("b")}); }, FailsWith(ErrorCode::kIo, "another run"));
  EXPECT_THAT([&] { OpenWriter({.resume = true}); }, FailsWith(kInvalid, "--output"));
}

TEST_F(Output, AFailedWriteLeavesWholeRows) {
  Row row;
  row.fields = {{"text", "一"}};
  const auto writer = OpenWriter({Path("out")});
  writer->Write(row, {{"results", 1}}, rows::Outcome::kAnswered);
  writer->Flush();
  const std::string first_row = Written();
  writer->Write(row, {{"results", 2}}, rows::Outcome::kAnswered);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{first_row.size() + 5, usual.rlim_max};
  const auto flush_without_room = [&] {
    const std::unique_ptr<rlimit, void (*)(rlimit*)> restore(
        &usual, [](rlimit* limit) { setrlimit(RLIMIT_FSIZE, limit); });
    setrlimit(RLIMIT_FSIZE, &small);
    writer->Flush();
  };
  EXPECT_THAT(flush_without_room, FailsWith(ErrorCode::kIo, "cannot write"));
  EXPECT_EQ(Written(), first_row);
}

}  // namespace
}  // namespace xiyi::rows
