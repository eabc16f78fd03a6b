#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "base/error.h"
#include "formats/stand_in.h"
#include "support/random.h"

namespace xiyi::formats::subtitles_test {
namespace {

using Texts = std::vector<std::string>;

// Cues of a second each, one after the other. "" stands for a pause of a second.
std::string File(const std::string& name, const Texts& cues) {
  std::string file = name == "a.vtt" ? "WEBVTT\n\n" : name == "a.ass" ? "[Script Info]\n" : "";
  for (size_t i = 0; i < cues.size(); ++i) {
    if (cues[i].empty()) continue;
    file +=
        name == "a.ass"
            ? Formatted("Dialogue: 0,0:00:{:02}.00,0:00:{:02}.00,A,,0,0,0,,{}\n", i, i + 1, cues[i])
            : Formatted("{}\n00:00:{:02}.000 --> 00:00:{:02}.000\n{}\n\n", i, i, i + 1, cues[i]);
  }
  return file;
}

std::string Joined(const Texts& texts) {
  std::string joined;
  for (const std::string& text : texts) joined.append(joined.empty() ? "" : "|").append(text);
  return joined;
}

Model Always(const std::string& answer) {
  return [answer](const std::string& /*passage*/) { return answer; };
}

std::string ErrorOf(const std::string& name, const std::string& file) {
  try {
    Translate(name, file);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Subtitles, JoinOnlyTheCuesOfOneSentence) {
  const struct {
    std::string name;
    Texts cues;
    std::string passages;
  } cases[] = {
      {"a.srt",
       {"I think\nthat we", "{\\an8}should go.", "Yes."},
       "I think that we should go.|Yes."},
      {"a.srt",
       {"<i>I met Mr.</i>", "<i>Lee and\nthen</i>", "Ann left."},
       "I met Mr. Lee and then Ann left."},
      {"a.srt", {"<i>I think</i>\n<i>we go.</i>"}, "I think we go."},
      {"a.srt",
       {"I was...", "...thinking.", "Well...", "No."},
       "I was... ...thinking.|Well...|No."},
      {"a.srt", {"I think", "", "", "we go."}, "I think|we go."},
      {"a.srt", {"I think", "- we go.\n- No, we", "stay."}, "I think|we go.|No, we stay."},
      {"a.srt", {"- Go. - No.", "-走吧 -不走", "-5 degrees."}, "Go.|No.|走吧|不走|-5 degrees."},
      {"a.srt",
       {"I think", "[door\nslams]\nwe go", "(coughs)", "now."},
       "I think|[door slams]|we go|(coughs)|now."},
      {"a.srt", {"♪ la la ♪\n♪ li li ♪", "♪ lo ♪"}, "la la|li li|lo"},
      {"a.srt", {"so we,", "ANN: go\nBob: stay."}, "so we,|ANN: go|Bob: stay."},
      {"a.srt", {"Chapter One", "It was late."}, "Chapter One|It was late."},
      {"a.srt", {"<font color=red>so we", "<font color=blue>go."}, "so we|go."},
      {"a.srt", {"a", "b,", "c", "d", "e", "f", "g."}, "a b,|c d e f g."},
      {"a.srt", {"a", "b", "c", "d", "", "e"}, "a b c|d|e"},
      {"a.srt",
       {"今天下雨", "你去吗？", "如果不去，", "就在家"},
       "今天下雨|你去吗？|如果不去，就在家"},
      {"a.srt", {"我觉得我们\n应该", "回家。"}, "我觉得我们应该回家。"},
      {"a.srt",
       {"今天下雨\nIt rains", "不去了\nso we stay."},
       "今天下雨|It rains|不去了|so we stay."},
      {"a.srt", {"<I>un</I>seen {y:i}<inaudible>"}, "unseen <inaudible>"},
      {"a.vtt",
       {"<v Ann>so we", "<v Ann>go and", "<v Bob>stay. <v Cy>no"},
       "so we go and|stay.|no"},
      {"a.vtt", {"&gt;&gt; a &amp; <b>b</b> &#233;&eacute;&x;"}, "a & <s1>b</s1> éé&x;"},
      {"a.srt", {"<q>a</q> \\ b"}, "<s1>a</s1> \\ b"},
      {"a.vtt", {"a", "a\n<c.colorCCCCCC>b</c>", "b\nc"}, "a b c"},
      {"a.vtt", {"we", "we go", "we go home"}, "we|we go|we go home"},
      {"a.ass", {"{\\k9}ka{\\k9}ra", "{\\k9}oke."}, "kara|oke."},
      {"a.ass", {"{\\p1}m 0 0{\\p0}a\\hb{note}\\nc\\N\\Nd\\{e\\}"}, "a b c|d"},
  };
  for (const auto& [name, cues, passages] : cases) {
    EXPECT_EQ(Joined(Translate(name, File(name, cues)).passages), passages);
  }
  const std::string events =
      "Dialogue: 0,0:00:00.00,0:00:02.00,A,,0,0,0,,a,\nDialogue: "
      "0,0:00:01.00,0:00:03.00,A,,0,0,0,,b,\n"
      "Dialogue: 1,0:00:03.00,0:00:04.00,A,,0,0,0,,c,\nDialogue: "
      "1,0:00:04.00,0:00:05.00,B,,0,0,0,,d,\n"
      "Dialogue: 1,0:00:05.00,0:00:06.00,B,N,0,0,0,,e,\nDialogue: "
      "1,0:00:06.00,0:00:07.00,B,N,0,0,0,,f";
  EXPECT_EQ(Joined(Translate("a.ssa", events).passages), "a,|b,|c,|d,|e, f");
}

TEST(Subtitles, ShareTheAnswerOutAndKeepItFromBecomingStructure) {
  const struct {
    std::string name;
    Texts cues;
    std::string answer;
    Texts expected;
  } cases[] = {
      {"a.srt",
       {"{\\an8}aaa bbb ccc", "ddd eee fff."},
       "un deux, trois quatre cinq.",
       {"{\\an8}un deux,", "trois quatre cinq."}},
      {"a.srt",
       {"<i>aaaa bbbb</i>", "cccc dddd."},
       "我们明天一起出发",
       {"<i>我们明天</i>", "一起出发"}},
      {"a.srt", {"aaaa...", "...bbbb."}, "我们... ...出发", {"我们...", "...出发"}},
      {"a.srt", {"aaaa", "bbbb."}, "สวัสดีตอนเช้า", {"สวัสดี", "ตอนเช้า"}},
      {"a.srt", {"aa", "bb", "cc?"}, "Oui ?", {"Oui ?", "Oui ?", "Oui ?"}},
      {"a.srt",
       {"a <b>b</b>", "c d."},
       "<s1>un deux trois six</s1>",
       {"<b>un deux</b>", "<b>trois six</b>"}},
      {"a.srt", {"a <b>b</b>", "c d."}, "un deux six <s1>dix</s1>", {"un deux", "six <b>dix</b>"}},
      {"a.srt",
       {"<i>aaa bbb</i> \n<i>ccc ddd</i>"},
       "un deux six dix",
       {"<i>un deux</i> \n<i>six dix</i>"}},
      {"a.srt", {"where did you put\nall of the keys"}, "钥匙在哪里", {"钥匙在哪里"}},
      {"a.srt",
       {"钥匙在哪里"},
       "where on earth did you put all of the keys to the house",
       {"where on earth did you put\nall of the keys to the house"}},
      {"a.srt",
       {"a"},
       "b --> c\n\n<b>&lt; {\\an8}\\N & d",
       {"b --＞ c ＜b＞＆lt; ｛＼an8｝＼N & d"}},
      {"a.srt", {"a < {x}"}, "b < c <b <s1/>", {"b < c ＜b {x}"}},
      {"a.srt", {"a"}, "42", {"42\u200B"}},
      {"a.srt", {"a"}, "0:01.5 0:02.5", {"0:01.5 0:\u200B02.5"}},
      {"a.vtt", {"a"}, "b --> <c> &\u00A0d", {"b --&gt; &lt;c&gt; &amp;&nbsp;d"}},
      {"a.vtt", {"<ruby>港<rt>みなと</rt></ruby>"}, "port", {"<ruby>port<rt></rt></ruby>"}},
      {"a.vtt",
       {" \naa<00:00.300><c> bb</c>\n ", "aa bb\n ", "aa bb\ncc<00:02.500><c> dd</c>", "cc dd"},
       "NOTE deux trois six",
       {" \nNOTE<00:00.300><c> deux</c>\n ", "NOTE deux\n ",
        "NOTE deux\ntrois<00:02.500><c> six</c>", "trois six"}},
      {"a.vtt",
       {"<u>aa</u> bb", "aa <u>bb</u>"},
       "<s1>un</s1> deux",
       {"<u>un</u> deux", "un <u>deux</u>"}},
      {"a.ass", {"a"}, "{\\b1}b\\N<c>, d", {"｛＼b1｝b＼N<c>, d"}},
      {"a.ass",
       {"{\\k1}aa{\\k2}bb {\\k3}cccc{\\k4}"},
       "deux sept",
       {"{\\k1}de{\\k2}ux {\\k3}sept{\\k4}"}},
      {"a.ass", {"\\haa\\hbb\\Ncc {\\c&HFF&}dd"}, "un de si di", {"\\hun\\hde\\Nsi {\\c&HFF&}di"}},
      {"a.ass", {"a\\a {\\r}bb"}, "好\\好", {"好＼{\\r}好"}},
      {"a.ass", {"aa\\Nbb"}, "un", {"un\\N"}},
  };
  for (const auto& [name, cues, answer, expected] : cases) {
    const std::string made = Translate(name, File(name, cues), {.model = Always(answer)}).bytes;
    EXPECT_EQ(made, File(name, expected));
  }
}

TEST(Subtitles, KeepTheSourceUnderItsTranslation) {
  const std::pair<std::string, std::pair<Texts, Texts>> cases[] = {
      {"a.srt",
       {{"{\\an8}<i>we\ngo</i>", "home.", "OK.", "- a\n- b"},
        {"{\\an8}<i>WE\nGO</i>\nwe\ngo", "HOME.\nhome.", "OK.", "- A\n- B\n- a\n- b"}}},
      {"a.vtt", {{"<v A>a &lt;<00:00.500> b"}, {"<v A>A &lt;<00:00.500> B\na &lt; b"}}},
      {"a.ass", {{"{\\k9}a{\\p1}m 0 0"}, {"{\\k9}A{\\p1}m 0 0{\\p0}\\Na"}}},
  };
  for (const auto& [name, texts] : cases) {
    EXPECT_EQ(Translate(name, File(name, texts.first), {.options = {.bilingual = true}}).bytes,
              File(name, texts.second));
  }
}

TEST(Subtitles, AreReadAsUsersSaveThem) {
  // Small letters are words, and all else must stay.
  for (const std::string file :
       {"1\r0:0:1.5-->0:0:2.5  \ra \rb\r2\r00:03,000 --> 00:04,000\rc",
        "\r\n00:01,000 --> 00:02,000\r\n\r\n00:02,000 --> 00:03,000\r\na\r\n\r\nb\r\n\r\n\r\n\x1A",
        "1\r\r\n00:00:01,000 --> 00:00:02,000\r\r\na\r\r\n\r\r\n2\r\r\n",
        "1\n00: 00: 01,000 -> 00: 00: 02,000\na\n2\n00:00:02:000 --> 00:00:03:000 X1:2\nb\n", "",
        " \n", "WEBVTT", "WEBVTT\n\nNOTE\n"}) {
    const Outcome outcome = Translate("a.srt", file);
    EXPECT_EQ(outcome.bytes, Shout(file));
    EXPECT_EQ(Joined(outcome.passages).find_first_of("0123456789"), std::string::npos) << file;
    EXPECT_EQ(Joined(outcome.warnings), "") << file;
  }
  const Outcome stray = Translate("a.srt", "\rtitle\r\r00:01,000 --> 00:02,000\ra\r");
  EXPECT_EQ(stray.bytes, "\rtitle\r\r00:01,000 --> 00:02,000\rA\r");
  EXPECT_EQ(Joined(stray.warnings), "line 2: text before the first cue is left as it is");
  EXPECT_EQ(Translate("a.ass", "[Script Info]\nDialogue: 0,a\n").warnings.size(), 1);
}

TEST(Subtitles, AreRefusedWithoutACueOrPastTheirLimits) {
  EXPECT_TRUE(ErrorOf("a.srt", "\nA letter.").starts_with("a.srt: line 2: this text is in no cue"));
  EXPECT_TRUE(ErrorOf("a.vtt", "WEBVTT\n\nA letter.").starts_with("a.vtt: line 3: this text"));
  EXPECT_TRUE(ErrorOf("a.ass", File("a.srt", {"a"})).starts_with("a.ass: it has no cue"));
  EXPECT_EQ(ErrorOf("a.ass", "[Script Info]\nTitle: a\n\n[Events]\n"), "");
  std::string lines;
  for (int i = 0; i <= 1000; ++i) lines += "a\n";
  for (const std::string& cue : {lines, std::string(65537, 'a')}) {
    EXPECT_TRUE(
        ErrorOf("a.srt", File("a.srt", {cue})).starts_with("a.srt: line 3: a cue may have"));
  }
}

TEST(Subtitles, ThatAreDamagedComeBackAndCanBeReadAgain) {
  const Texts pieces = {"\n",    "\r\n", "<i>",    "</i>",   "{",           "}",    "\\N",
                        "\\h",   "\\",   "{\\i1}", "{\\i0}", "{\\p1}",      "<rt>", "&#10;",
                        "&lrm;", "- ",   " ",      "<v A>",  "<00:01.000>", "-->",  "7",
                        "♪",     "码头", "<br>",   "\u200E"};
  const Model models[] = {Shout, Always("好"),
                          Always("1 --> <s2>{\\p1} &</s1> <b\n\n2 <s1>码头很远")};
  testing::Random random(1);
  for (const std::string name : {"subtitles.srt", "subtitles.vtt", "subtitles.ass"}) {
    std::ifstream in(XIYI_SEEDS "/" + name);
    const std::string seed(std::istreambuf_iterator<char>(in), {});
    ASSERT_FALSE(seed.empty());
    for (size_t round = 0; round < 18; ++round) {
      std::string file = seed;
      for (size_t count = random.Below(30); count > 0; --count) {
        file.replace(random.Below(file.size()), random.Below(3),
                     pieces[random.Below(pieces.size())]);
      }
      file = text::ToValidUtf8(file);
      const FileOptions options{.bilingual = round % 2 == 0};
      ASSERT_EQ(Translate(name, file, {.model = Echo, .options = options}).bytes, file);
      const std::string made =
          Translate(name, file, {.model = models[round % 3], .options = options}).bytes;
      ASSERT_EQ(ErrorOf(name, made), "") << file;
    }
  }
}

}  // namespace
}  // namespace xiyi::formats::subtitles_test
