#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "formats/stand_in.h"
#include "translation/formats/gettext/header.h"
#include "translation/formats/gettext/syntax.h"
#include "translation/formats/messages/message.h"
#include "translation/formats/messages/plural_forms.h"
#include "translation/formats/prose.h"
#include "translation/formats/readers.h"

namespace xiyi::formats::catalogues_test {
namespace {

Model Says(const std::string& answer) {
  return [answer](const std::string& /*passage*/) { return answer; };
}

// The translation, or the error.
std::string Made(const std::string& name, std::string_view bytes, const Trial& trial = {}) {
  try {
    return Translate(name, bytes, trial).bytes;
  } catch (const Error& error) {
    return error.what();
  }
}

constexpr std::string_view kFrench =
    "msgid \"\"\nmsgstr \"Language: fr\\nContent-Type: text/plain; charset=UTF-8\\n\"\n"
    "\"Content-Transfer-Encoding: 8bit\\nPlural-Forms: nplurals=2; plural=n>1;\\n\"\n";

// What becomes of entries under a header that needs no change.
std::string Filled(const std::string& entries, const Trial& trial = {}) {
  const std::string made = Made("a.po", std::string(kFrench) + entries, trial);
  return made.starts_with(kFrench) ? made.substr(kFrench.size()) : made;
}

struct MessageCase {
  std::string source;
  std::string passages;  // Joined by ¦.
  std::string answer;    // If it is empty, the model shouts.
  std::string made;
  std::string flag{};  // gettext's. Without one the message is JSON's.
};

TEST(Messages, KeepTheirSyntaxFromTheModel) {
  // clang-format off
  const std::vector<MessageCase> cases = {
      {" %-5.2f of %lld, %zu%% or %@\n", "<s1/> of <s2/>, <s3/> or <s4/>", "", " %-5.2f OF %lld, %zu%% OR %@\n"},
      {"50% off, 100%sure", "50% off, 100<s1/>sure", "", "50% OFF, 100%SURE"},
      {"%b %-d at %H:%M", "<s1/> <s2/> at <s3/>", "<s3/> le <s2/> <s1/>", "%H:%M le %-d %b"},
      {"%(a)s, %L1, %n, %{b}, %<c>d, %name and {0,5:N2}", "<s1/>, <s2/>, <s3/>, <s4/>, <s5/>, <s6/> and <s7/>", "", "%(a)s, %L1, %n, %{b}, %<c>d, %name AND {0,5:N2}"},
      {"$a, ${b}, $Name$, $t(c, {\"d\": 1}), :ee and #{f}", "<s1/>, <s2/>, <s3/>, <s4/>, <s5/> and <s6/>", "", "$a, ${b}, $Name$, $t(c, {\"d\": 1}), :ee AND #{f}"},
      {"no car | {n} cars, @.lower:a.b too", "no car¦<s1/> cars, <s2/> too", "", "NO CAR | {n} CARS, @.lower:a.b TOO"},
      {"See <0>it</0> &amp; <i>a<br>b <code>c</code>", "See <s1>it</s1> <s2/> <s3/>a¦b <s1/>", "", "SEE <0>IT</0> &amp; <i>A<br>B <code>c</code>"},
      {"By <no name>, in [a guide](b.md)", "By <s1>no name</s1>, in <s2>a guide</s2>", "", "BY <NO NAME>, IN [A GUIDE](b.md)"},
      {"See [[Help:A|the help]] or [[B]]", "See <s1>the help</s1> or <s2/>", "", "SEE [[Help:A|THE HELP]] OR [[B]]"},
      {"  -a, --max=SIZE  see /etc/a, b_c or Ctrl+K", "see <s1/>, <s2/> or <s3/>", "", "  -a, --max=SIZE  SEE /etc/a, b_c OR Ctrl+K"},
      {"Go to http://a.b/c%20d?e=%s.", "Go to <s1/>.", "<s1/> 5%", "http://a.b/c%20d?e=%s 5%%"},
      {"a sentence that is far too long for one line and\ngoes on\n", "a sentence that is far too long for one line and goes on", "word", "word\n"},
      {"<none>", "none", "", "<NONE>"},
      {"<strong>", "", "", "<strong>"},
      {"/month", "/month", "", "/MONTH"},
      {"It`s `a`s, we`ll see", "It`s <s1/>s, we`ll see", "", "IT`S `a`S, WE`LL SEE"},
      // reStructuredText.
      {"See :ref:`the guide <g>` or `the site <http://a.b>`_.", "See <s1>the guide</s1> or <s2>the site</s2>.", "见<s1>指`南</s1>或<s2>网站</s2>。", "见 :ref:`指｀南 <g>` 或 `网站 <http://a.b>`_。"},
      {"Use ``a``, :class:`B <c.B>` or `d <e>`", "Use <s1/>, <s2/> or <s3/>", "用<s1/>、<s2/>或<s3/>吧", "用 ``a``、:class:`B <c.B>` 或`d <e>`吧"},
      {"Use ``a`` (or ``b``) and ``c``", "Use <s1/> (or <s2/>) and <s3/>", "用：<s1/>（<s2/>）<s3/>。", "用：``a`` （``b``） ``c``。"},
      // Accelerators.
      {"Save &As...", "Save As...", "Enregistrer à la main", "Enregistrer à l&a main"},
      {"Sa_ve", "Save", "Сохранить", "_Сохранить"},
      {"&Open...", "Open...", "打开…", "打开(&O)…"},
      {"文件(&F)", "文件", "The file", "The &file"},
      {"No X_orig for %s, <bad code %d>", "No <s1/> for <s2/>, <s3>bad code <s4/></s3>", "", "NO X_orig FOR %s, <BAD CODE %d>"},
      {"Our R&D", "Our R&D", "", "OUR R&D"},
      // What the model adds.
      {"Hi there", "Hi there", "{a} %d $b <i> &lt; @:c | 5 %", "｛a｝ ％d ＄b ＜i＞ ＆lt; ＠:c ｜ 5 %"},
      {"Take %1 or $a", "Take <s1/> or <s2/>", "<s1/>5 %2 <s2/>b", "%1 5 ％2 $a b"},
      {"Of {name}", "Of <s1/>", "d'<s1/>", "d’{name}"},
      {"Drop '{name}'", "Drop '<s1/>'", "", "DROP '{name}'"},
      // Order.
      {"%s has %d", "<s1/> has <s2/>", "<s2/> of <s1/>", "%2$d of %1$s", "c-format"},
      {"%s, <a href='%s'>b</a>", "<s1/>, <s2>b</s2>", "<s2>c</s2> <s1/>", "<a href='%2$s'>c</a> %1$s", "php-format"},
      {"%s has %d", "<s1/> has <s2/>", "<s2/> of <s1/>", "%s of %d", "python-format"},
      {"%s has %d", "<s1/> has <s2/>", "<s2/> of <s1/>", "%s has %d"},
      // Plurals and selects.
      {"Has {n, plural, offset:1 =0 {none} other {# of {a}}} now", "Has <s1/> now¦none¦<s1/> of <s2/>", "", "HAS {n, plural, offset:1 =0 {NONE} other {# OF {a}}} NOW"},
      {"{a.b, select, x {it''s '{'} other {{n, plural, other {é}}}}", "it's <s1/>¦é", "", "{a.b, select, x {IT’S '{'} other {{n, plural, other {X}}}}"},
      {"{n, plural, other {# cats}}", "<s1/> cats", "l'<s1/> #1 '}", "{n, plural, other {l’# ＃1 ‘｝}}"},
      {"{N, plural, other {{{a}} ago}}", "<s1/> ago", "", "{N, plural, other {{{a}} AGO}}"},
      {"{VAR_SELECT, select, in use {busy now} x {{A} left}}", "busy now¦<s1/> left", "", "{VAR_SELECT, select, in use {BUSY NOW} x {{A} LEFT}}"},
      {"{VAR_PLURAL, plural, =0 {{VAR_SELECT_1, select, a {none}}} =other {a lot}}", "none¦a lot", "", "{VAR_PLURAL, plural, =0 {{VAR_SELECT_1, select, a {NONE}}} =other {A LOT}}"},
      {"{n, plural, one {unclosed}", "", "", "{n, plural, one {unclosed}"},
  };
  // clang-format on
  for (const MessageCase& one : cases) {
    const std::string literal = '"' + po::Escaped(one.source) + '"';
    const Trial trial{.model = one.answer.empty() ? Shout : Says(one.answer)};
    const bool json = one.flag.empty();
    std::ostringstream entry;
    entry << kFrench << "#, " << one.flag << "\nmsgid " << literal << "\nmsgstr \"\"";
    const Outcome outcome =
        Translate(json ? "a.json" : "a.po", json ? literal : entry.str(), trial);
    std::string passages;
    for (const std::string& passage : outcome.passages) {
      passages.append(passages.empty() ? "" : "¦").append(passage);
    }
    EXPECT_EQ(passages, one.passages);
    EXPECT_EQ(json ? outcome.bytes : outcome.bytes.substr(outcome.bytes.rfind("msgstr ") + 7),
              '"' + po::Escaped(one.made) + '"');
  }
}

TEST(Messages, KeepTheCallersTagsAndPairWithinThem) {
  struct Shouter final : Answers {
    std::optional<Answer> Find(const markup::Passage& passage, const Origin& /*origin*/) override {
      asked += passage.text + "¦";
      answer = Shout(passage.text);
      return Answer{answer};
    }
    std::string asked;
    std::string answer;
  } model;
  const Settings settings{.fits = [](std::string_view /*passage*/) { return true; }};
  Segments segments(settings, model);
  const RichText message = {{.text = "a <b>b "},
                            {Kind::kOpen, "[g]"},
                            {.text = "c</b> d"},
                            {Kind::kClose, "[/g]"},
                            {.text = " {n, plural, other {"},
                            {Kind::kAtom, "[x]"},
                            {.text = " e}}"}};
  std::string made;
  for (const Inline& piece : TranslateMessage(segments, message, {}).text) made += piece.text + "¦";
  EXPECT_EQ(model.asked, "a <s1/>b <s2>c<s3/> d</s2> <s4/>¦<s1/> e¦");
  EXPECT_EQ(made, "A <b>B ¦[g]¦C</b> D¦[/g]¦ {n, plural, other {¦[x]¦ E}}¦");
}

TEST(Json, NamesTheTargetInAngularsFile) {
  EXPECT_EQ(Made("a.json", R"({"locale": "en-US", "translations": {"locale": "Region"}})"),
            R"({"locale": "fr", "translations": {"locale": "REGION"}})");
}

TEST(Po, FillsWhatIsNotFinished) {
  // clang-format off
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"msgid \"a\"\nmsgstr  \"\" \"b\"\n#~ msgid \"c\"\n#~ msgstr \"\"\nmsgid \"d\" msgstr \"\"",
       "msgid \"a\"\nmsgstr  \"\" \"b\"\n#~ msgid \"c\"\n#~ msgstr \"\"\nmsgid \"d\" msgstr \"D\""},
      {"msgid \"a\\\"\\\\ \\x62\\143\\1\\nd\"\nmsgstr \"\"\n",
       "msgid \"a\\\"\\\\ \\x62\\143\\1\\nd\"\nmsgstr \"\"\n\"A\\\"\\\\ BC\\001\\n\"\n\"D\"\n"},
      {"# Mine\n#: a.c\n#, fuzzy, c-format\n#| msgid \"b\"\nmsgid \"a\"\nmsgstr \"old\\n\"\n",
       "# Mine\n# Was fuzzy: \"old\\n\"\n#: a.c\n#, c-format\nmsgid \"a\"\nmsgstr \"A\"\n"},
      {"#, fuzzy\n#~ msgid \"b\"\n#~ msgstr \"c\"\nmsgid \"a\"\nmsgstr \"mine\"\n", ""},
      {"msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"mine\"\nmsgstr[1] \"\"\nmsgstr[2] \"\"\n",
       "msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"mine\"\nmsgstr[1] \"B\"\n"},
      {"msgid \"_File\" msgstr \"a\" msgid \"Show hi_dden\" msgstr \"\" msgid \"Bad image_path\" msgstr \"\"",
       "msgid \"_File\" msgstr \"a\" msgid \"Show hi_dden\" msgstr \"SHOW HI_DDEN\" msgid \"Bad image_path\" msgstr \"BAD image_path\""},
      {"msgid \"translator-credits\"\nmsgstr \"\"\n", ""},
      // These answers are incomplete.
      {"msgid \"bad\"\nmsgstr \"\"\n", "#, fuzzy\nmsgid \"bad\"\nmsgstr \"BAD\"\n"},
      {"#, c-format\nmsgid \"bad\"\nmsgstr \"\"\n", "#, fuzzy, c-format\nmsgid \"bad\"\nmsgstr \"BAD\"\n"},
      {"#, fuzzy\nmsgid \"bad\"\nmsgstr \"mine\"\n", ""},
      {"\nmsgid \"a\nmsgstr \"\"", "a.po: line 5 is not of a gettext catalogue: a string has no closing quote at \"\"a\""},
      {"msgid \"a\"\n", "a.po: line 5 is not of a gettext catalogue: msgstr is expected at the end"},
  };
  // clang-format on
  const Trial trial{.fails = [](const std::string& passage) { return passage == "bad"; }};
  for (const auto& [source, made] : cases) {
    EXPECT_EQ(Filled(source, trial), made.empty() ? source : made);
  }
  EXPECT_EQ(Translate("a.po", "msgctxt \"verb\" msgid \"Open\" msgstr \"\"").contexts.at(0),
            "verb");
}

TEST(Po, ShowsTheModelANumberForEachPluralForm) {
  const Outcome outcome = Translate("a.pot",
                                    "#, c-format\r\nmsgid \"A file\"\r\nmsgid_plural \"%d files\""
                                    "\r\nmsgstr[0] \"\"\r\nmsgstr[1] \"\"\r\n",
                                    {.target = "ru"});
  EXPECT_EQ(outcome.passages, (std::vector<std::string>{"<s1>21</s1> files", "<s1>2</s1> files",
                                                        "<s1>5</s1> files"}));
  EXPECT_TRUE(outcome.bytes.ends_with("msgstr[1] \"%d FILES\"\r\nmsgstr[2] \"%d FILES\"\r\n"));
  EXPECT_NE(outcome.bytes.find("\"Language: ru\\n\"\r\n"), std::string::npos);
  for (const char* rule : {"nplurals=INTEGER; plural=EXPRESSION;", "nplurals=2; plural=n;",
                           "nplurals=2; plural=1/(n-1);", "nplurals=2; plural=(n>1;"}) {
    EXPECT_FALSE(po::ReadPluralForms(rule)) << rule;
  }
}

TEST(Po, KnowsItsLanguageAndCharset) {
  const std::string finished = "msgid \"a\"\nmsgstr \"b\"\n";
  EXPECT_NE(Filled(finished, {.target = "de"}).find("translations into \"fr\""), std::string::npos);
  EXPECT_EQ(Filled(finished, {.target = "fr-CA"}), finished);
  std::string told;
  for (const auto& [field, tag] : {std::pair("zh_CN", "zh"),
                                   {"zh_Hant", "zh-TW"},
                                   {"no", "nb"},
                                   {"French", "fr"},
                                   {"zh_TW", "zh"},
                                   {"sr@latin", "sr"}}) {
    told += po::IsSameLanguage(field, tag) ? 'y' : 'n';
  }
  for (const char* tag : {"zh", "zh-Hant", "pt-BR", "sr-Latn", "kk-Cyrl"}) {
    told.append(" ").append(po::LocaleOf(tag));
  }
  EXPECT_EQ(told, "yyyynn zh_CN zh_TW pt_BR sr@latin kk");

  const std::string latin =
      "msgid \"\"\nmsgstr \"Content-Type: text/plain; \"\n\"charset=ISO-8859-1\\n\"\n"
      "msgid \"a\"\nmsgstr \"\xE9t\xE9\"\nmsgid \"b\"\nmsgstr \"\"\n";
  EXPECT_EQ(CharsetOfPo(latin), "ISO-8859-1");
  const std::string made = Made("a.po", latin);
  EXPECT_EQ(CharsetOfPo(made), "UTF-8");
  EXPECT_NE(made.find("\"été\""), std::string::npos);
  EXPECT_EQ(Made("a.po", latin, {.model = Echo}), latin);
}

TEST(Json, ChangesOnlyItsProse) {
  // clang-format off
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"a" : ["one", 1.0, {"a\"":"two\n"}],"a":"x\u0041_1", "@b":{"c":"note"}} )",
       R"({"a" : ["ONE", 1.0, {"a\"":"TWO\n"}],"a":"x\u0041_1", "@b":{"c":"note"}} )"},
      {R"({"@@locale":"en","a":"it''s","@a":{"description":"note"}})",
       R"({"@@locale":"fr","a":"IT’S","@a":{"description":"note"}})"},
      {R"({"a":{"message":"hi $Who$","description":"note","placeholders":{"who":{"example":"a cat"}}}})",
       R"({"a":{"message":"HI $Who$","description":"note","placeholders":{"who":{"example":"a cat"}}}})"},
      {R"({"a":{"message":"hi","description":"shown"},"b":"yes"})",
       R"({"a":{"message":"HI","description":"SHOWN"},"b":"YES"})"},
      {R"([{"id":"home","defaultMessage":"hi","description":{"text":"note"}}])",
       R"([{"id":"home","defaultMessage":"HI","description":{"text":"note"}}])"},
      {R"({"a":[{"type":1,"value":"name"}]})",
       "a.json: FormatJS has compiled these messages; translate the file that it compiled them from"},
      {"[\n\"a\",\n]", "a.json: line 3 is not valid JSON: syntax error while parsing value - unexpected ']'; expected '[', '{', or a literal"},
      {std::string(129, '['), "a.json: the JSON is nested more than 128 levels deep"},
  };
  // clang-format on
  for (const auto& [source, made] : cases) EXPECT_EQ(Made("a.json", source), made);
  EXPECT_EQ(Translate("a.json", cases[1].first).contexts.at(0), "note");
  const Trial trial{.model = Says("é😀 \"/")};
  EXPECT_EQ(Made("a.json", R"(["caf\u00E9\/ a"])", trial), R"(["\u00E9\uD83D\uDE00 \"\/"])");
  EXPECT_EQ(Made("a.json", R"(["cafe"])", trial), R"(["é😀 \"/"])");
}

TEST(Json, TellsProseFromOtherValues) {
  for (const char* value :
       {"save", "ok", "SAVE", "Loading...", "Name:", "e-mail", "up-to-date", "Yes/No", "保存",
        "_File", "/ month", "3rd-party", "{n}d", "Add", "Add Day", "Hmm", "#1 seller", "Step 2"}) {
    EXPECT_TRUE(IsProse(value, "a")) << value;
  }
  for (const char* value : {"https://a.b/c",
                            "/docs/{id}",
                            "../a",
                            "img/logo.png",
                            "C:\\My files",
                            "#fA0",
                            "rgb(0, 0, 0)",
                            "12px",
                            "user_name",
                            "userName",
                            "a.b.title",
                            "h1",
                            "btn-large-red",
                            "en",
                            "zh-Hant",
                            "pt_BR",
                            "2024-05-01T10:00:00Z",
                            "MMM D, YYYY",
                            "HH:mm",
                            "text/plain",
                            "true",
                            "me@example.org"}) {
    EXPECT_FALSE(IsProse(value, "a")) << value;
  }
  EXPECT_FALSE(IsProse("red", "color"));
  EXPECT_TRUE(IsProse("Red", "color"));
}

TEST(Catalogues, SurviveMutation) {
  constexpr std::string_view kSigns = "%${}<>/&_~|#@:'\"\\[],n1 \n";
  std::mt19937 random(24);
  const Model noisy = [&](const std::string& passage) {
    std::string answer = Shout(passage);
    for (int i = 0; i < 4; ++i) {
      answer.insert(random() % (answer.size() + 1), 1, kSigns[random() % kSigns.size()]);
    }
    return answer;
  };
  const auto seeds = std::filesystem::path(XIYI_SEEDS);
  for (const char* name : {"catalogue.po", "catalogue.json", "catalogue.arb"}) {
    std::ostringstream seed;
    seed << std::ifstream(seeds / name).rdbuf();
    ASSERT_FALSE(seed.str().empty()) << name;
    size_t read = 0;
    for (int round = 0; round < 24; ++round) {
      std::string file = seed.str();
      for (int i = 0; i < round % 4; ++i) {
        file.replace(random() % file.size(), random() % 3, 1, kSigns[random() % kSigns.size()]);
      }
      const std::string echoed = Made(name, file, {.model = Echo});
      if (echoed.starts_with(name)) continue;
      ++read;
      ASSERT_EQ(echoed, file);
      const std::string made = Translate(name, file, {.model = noisy}).bytes;
      ASSERT_EQ(Made(name, made, {.model = Echo}), made) << file;
    }
    EXPECT_GE(read, 6U) << name;
  }
}

}  // namespace
}  // namespace xiyi::formats::catalogues_test
