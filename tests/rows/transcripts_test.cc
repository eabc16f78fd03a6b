#include "files/rows/turn_list.h"
#include "rows/fixtures.h"
#include "support/errors.h"

namespace xiyi::rows {
namespace {

using TranscriptFiles = FilesTest;

TEST_F(TranscriptFiles, AreOneRowOnlyForThoseWhoAsk) {
  const std::string cue = "1\r\n00:00:01,000 --> 00:00:02,000\r\n你好\r\n";
  EXPECT_EQ(Texts(Read("a.SRT", "\uFEFF" + cue, {.transcripts = true})), Strings{cue});
  EXPECT_EQ(Read("a.srt", cue).size(), 3);
  EXPECT_EQ(Read("a.srt", cue, {.format = InputFormat::kText, .transcripts = true}).size(), 3);

  const InputOptions conversation{.transcripts = true, .conversation = true};
  EXPECT_EQ(Texts(Read("a.txt", "甲：一\n乙：二", conversation)), Strings{"甲：一\n乙：二"});
  EXPECT_EQ(Texts(Read("a", "[10:02] 甲：一\n二", conversation)), Strings{"[10:02] 甲：一\n二"});
  EXPECT_EQ(Read("a", "{\"text\":\"一\"}\n{\"text\":\"二\"}", conversation).size(), 2);
}

TEST_F(TranscriptFiles, GiveARowsTurnsAsItsText) {
  const std::vector<Row> rows = Read("a.jsonl",
                                     R"({"turns":[{"speaker":1,"text":"好\n甲：不","time":1.50}]}
{"turns":[{"role":"user","content":[{"text":"看"},{"type":"image"}]},{"role":"tool","content":null}]}
{"text":"own","turns":3}
{"turns":[{"speaker":"甲"}]}
{"turns":"甲：好"})",
                                     {.transcripts = true});
  ASSERT_EQ(rows.size(), 5);
  EXPECT_EQ(rows[0].text, "⟦1⟧⟦1.50⟧：好\n  甲：不");
  EXPECT_EQ(rows[0].fields["text"], rows[0].text);
  EXPECT_EQ(rows[1].text, "⟦user⟧：看");
  EXPECT_EQ(rows[2].text, "own");
  EXPECT_EQ(rows[3].error, "turns[0]: it has no text or content");
  EXPECT_THAT(rows[4].error, ::testing::HasSubstr("must be an array"));

  EXPECT_EQ(FieldsAsJson(Read("b.jsonl", R"({"text":"own","m":[{"text":"好"}]})",
                              {.column = "m", .transcripts = true})),
            Strings{R"({"text":"⟦⟧：好","m":[{"text":"好"}],"input_text":"own"})"});
  EXPECT_THAT([] { TranscriptOfJson("[[]]"); }, xiyi::testing::FailsWith(kInvalid, "turns[0]"));
}

}  // namespace
}  // namespace xiyi::rows
