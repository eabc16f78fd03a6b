#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <sstream>

#include "formats/stand_in.h"
#include "translation/markup/xml_events.h"
#include "xiyi/error.h"

namespace xiyi::formats {
namespace {

struct XmlCase {
  std::string source;
  std::string expected;  // Empty if nothing may change. A ~ stands for the state of XLIFF 1.
  std::string answer{};  // To every passage, in place of capitals.
  std::string target = "fr";
};

// Each case stands between `head` and `tail`.
void ExpectXml(const std::string& head, const std::string& tail,
               const std::vector<XmlCase>& cases) {
  for (const XmlCase& one : cases) {
    const std::string file = std::string(head).append(one.source).append(tail);
    std::string expected = head;
    for (const char byte : one.expected.empty() ? one.source : one.expected) {
      expected += byte == '~'
                      ? R"(state="needs-review-translation" state-qualifier="mt-suggestion")"
                      : std::string(1, byte);
    }
    Trial trial{.target = one.target};
    if (!one.answer.empty()) trial.model = [&](const std::string&) { return one.answer; };
    EXPECT_EQ(Translate("a.xml", file, trial).bytes, expected + tail);
    EXPECT_EQ(Translate("a.xml", file, {.model = Echo, .target = one.target}).bytes, file);
  }
}

std::string XmlRefusal(const std::string& name, const std::string& bytes) {
  try {
    Translate(name, bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(XmlEvents, HaveTheSameSpansHoweverTheTextIsFed) {
  const std::string xml =
      "<!DOCTYPE a [<!ENTITY e 'x'>]><p:a q:b='&lt;'>t&#65;&e;<![CDATA[<]]>\r\n<c/></p:a>";
  for (const size_t step : {xml.size(), size_t{1}, size_t{7}}) {
    std::string seen;
    markup::XmlParser parser([&](const markup::XmlEvent& event) {
      if (event.depth == 0 && event.name.empty()) return;
      seen.append(event.span.In(xml)).append("=").append(event.local_name()).append(event.text);
      seen.append(event.LocalAttribute("b").value_or("")).append("|");
    });
    for (size_t at = 0; at < xml.size(); at += step) parser.Feed(xml.substr(at, step), false);
    parser.Feed("", true);
    EXPECT_EQ(seen,
              "<p:a q:b='&lt;'>=a<|t=t|&#65;=A|&e;=&e;|<![CDATA[=<![CDATA[|<=<|]]>=]]>|\r\n=\n|"
              "<c/>=c|=c|</p:a>=a|");
  }
  EXPECT_EQ(markup::WithXmlAttribute("<a xb='b=\"1\"' b = '2'/>", "b", "'\n"),
            "<a xb='b=\"1\"' b = '&apos;&#10;'/>");
}

TEST(Xliff, FillsTheTargetsOfVersion1) {
  // clang-format off
  ExpectXml(R"(<xliff version="1.2"><file target-language="fr-CA"><body><trans-unit id="app.title">)",
            "</trans-unit></body></file></xliff>", {
    {"\r\n  <source>Open</source>\r\n  <note>shut</note>",
     "\r\n  <source>Open</source>\r\n  <target ~>OPEN</target>\r\n  <note>shut</note>"},
    {"<source>Open</source><target a='b' />", "<source>Open</source><target a='b' ~>A &lt; \"B\" &amp;</target>",
     "A < \"B\" &"},
    {"<source xml:lang='en' xml:space='preserve'>Open</source>",
     R"(<source xml:lang='en' xml:space='preserve'>Open</source><target xml:space="preserve" xml:lang="fr-CA" ~>OPEN</target>)"},
    {"<source>Open</source><target>Ouvrir</target>", ""},
    {"<source>Open</source><target state='needs-review-translation'>Open</target>", ""},
    {"<source>Open</source><target state='final'/>", ""},
    {"<source>app.title</source><target>__app.title</target>", ""},
    {"<source><![CDATA[Open]]></source><target><![CDATA[Open]]></target>",
     "<source><![CDATA[Open]]></source><target ~><![CDATA[OPEN]]></target>"},
    {"<source><![CDATA[Open]]></source>", "<source><![CDATA[Open]]></source><target ~>a]]&gt;b</target>", "a]]>b"},
    {R"(<source>Open</source><target state="new">Ouvrir</target>)",
     R"(<source>Open</source><target ~>OPEN</target><alt-trans alttranstype="previous-version"><target state="new">Ouvrir</target></alt-trans>)"},
    {"<source>a <bx id='1'/>b<ex id='1'/> c <x id='2'/></source>",
     "<source>a <bx id='1'/>b<ex id='1'/> c <x id='2'/></source><target ~><x id='2'/> C <bx id='1'/>B<ex id='1'/> A</target>",
     "<s2/> C <s1>B</s1> A"},
    {"<source>{0} none|]1,Inf[ many</source>",
     "<source>{0} none|]1,Inf[ many</source><target ~>{0} NONE|]1,Inf[ MANY</target>"},
    // Trados.
    {"<source>a b c</source><seg-source><mrk mtype='seg' mid='1'>a</mrk><mrk mtype='seg' mid='2'>b</mrk><mrk mtype='seg' mid='3'>c</mrk></seg-source>"
     "<target><mrk mtype='seg' mid='1'>un</mrk><mrk mtype='seg' mid='2'/><mrk mtype='seg' mid='3'/></target>"
     "<s:seg-defs><s:seg id='1' conf='Translated'/><s:seg id='2'/><s:seg id='3' locked='true'/></s:seg-defs>",
     "<source>a b c</source><seg-source><mrk mtype='seg' mid='1'>a</mrk><mrk mtype='seg' mid='2'>b</mrk><mrk mtype='seg' mid='3'>c</mrk></seg-source>"
     "<target ~><mrk mtype='seg' mid='1'>un</mrk><mrk mtype='seg' mid='2'>B</mrk><mrk mtype='seg' mid='3'/></target>"
     R"(<s:seg-defs><s:seg id='1' conf='Translated'/><s:seg id='2' conf="Draft" origin="mt"/><s:seg id='3' locked='true'/></s:seg-defs>)"},
  });
  ExpectXml("", "</trans-unit></body></file></xliff>", {
    {"<xliff><file><body><trans-unit><source>%count% cat|%count% cats</source>",
     R"(<xliff><file target-language="pl"><body><trans-unit><source>%count% cat|%count% cats</source><target ~>%count% CAT|%count% CATS|%count% CATS</target>)", "", "pl"},
    {R"(<xliff><file target-language="en"><body><trans-unit approved="yes"><source>a</source><target state="final">a</target>)",
     R"(<xliff><file target-language="fr"><body><trans-unit approved="no"><source>a</source><target ~>A</target>)"},
    {R"(<xliff><file source-language="en" target-language="en"><body><trans-unit id="app.title"><source>app.title</source><target>Shop</target>)",
     R"(<xliff><file source-language="en" target-language="fr"><body><trans-unit id="app.title"><source>app.title</source><target ~>SHOP</target>)"},
    {"<xliff><file><body><trans-unit id='a:n:dict/:string'><source>lld</source>", ""},
    {"<xliff><file><body><trans-unit><source>Yes</source><target>Oui</target></trans-unit><trans-unit><source>Menu</source><target>Menu</target>", ""},
    {"<?xml version='1.0' encoding='ISO-8859-1'?><xliff><file target-language='zh-CN'><body><trans-unit><source><![CDATA[a]]></source>",
     "<?xml version='1.0' encoding='ISO-8859-1'?><xliff><file target-language='zh-CN'><body><trans-unit><source><![CDATA[a]]></source><target ~>&#38376;</target>", "门", "zh"},
  });
  // clang-format on
}

TEST(Xliff, FillsTheTargetsOfVersion2) {
  // clang-format off
  ExpectXml(R"(<xliff version="2.1" trgLang="fr"><file><unit>)", "</unit></file></xliff>", {
    {"<segment><source>Open</source></segment><ignorable><source>a</source></ignorable>",
     R"(<segment state="translated" subState="xiyi:mt"><source>Open</source><target>OPEN</target></segment><ignorable><source>a</source></ignorable>)"},
    {"<segment><source>Open</source><target>Ouvrir</target></segment>", ""},
    {"<m:matches><m:match><source>Open</source><target/></m:match></m:matches>", ""},
    {R"(<segment state="initial"><source>Open</source><target order="1">Ouvrir</target></segment>)",
     R"(<notes><note category="previous-translation">Ouvrir</note></notes><segment state="translated" subState="xiyi:mt"><source>Open</source><target order="1">OPEN</target></segment>)"},
    {"<segment><source>a <ph id='1' canReorder='firstNo'/> b <ph id='2' canReorder='no'/></source></segment>",
     R"(<segment state="translated" subState="xiyi:mt"><source>a <ph id='1' canReorder='firstNo'/> b <ph id='2' canReorder='no'/></source><target>B <ph id='1' canReorder='firstNo'/> A <ph id='2' canReorder='no'/></target></segment>)",
     "B <s2/> A <s1/>"},
  });
  // clang-format on
}

TEST(Xliff, NeverShowsAnIncompleteAnswerAsFinished) {
  const Trial failing{.fails = [](const std::string&) { return true; }};
  for (const auto& [file, state] : {
           std::pair("<xliff><file><trans-unit><source>a</source></trans-unit></file></xliff>",
                     "\"needs-translation\""),
           {"<xliff "
            "version='2.0'><file><unit><segment><source>a</source></segment></unit></file></xliff>",
            "\"initial\""},
       }) {
    const std::string made = Translate("a.xlf", file, failing).bytes;
    EXPECT_NE(made.find(state), made.npos) << made;
    EXPECT_EQ(Translate("a.xlf", made).passages, std::vector<std::string>{"a"});
  }
}

TEST(XmlStrings, RefuseWhatTheyCannotTranslate) {
  const std::string unit = "<trans-unit><source>Yes</source><target>Ja</target></trans-unit>";
  std::string deep = "<resources>\n<string name='a'>";
  for (int i = 0; i < 70; ++i) deep += "<b>";
  for (const auto& [file, cause] : std::vector<std::pair<std::string, std::string>>{
           {"<xliff><file target-language='de'>" + unit + "</file></xliff>", "target language is"},
           {"<xliff version='3.0'/>", "reads 1 and 2"},
           {"<xliff>\n<file>\n</xliff>", "line 3"},
           {deep, "line 2 has more than"},
       }) {
    const std::string refusal = XmlRefusal("a.xml", file);
    EXPECT_NE(refusal.find(cause), refusal.npos) << refusal;
  }
  EXPECT_NE(XmlRefusal("a.xlf", "<html/>").find("not XLIFF"), std::string::npos);
}

TEST(Android, ReadsAndWritesTheNotationOfStrings) {
  // clang-format off
  ExpectXml("<resources><string name='a'>", "</string></resources>", {
    {"无法打开文件", R"(Can\'t open \"a\\b\" &amp; c)", R"(Can't open "a\b" & c)"},
    {"Home", R"(\@maison)", "@maison"},
    {"Home", R"(\?quoi\u00A0?)", "?quoi\u00A0?"},
    {"\n  Don\\'t\n  go\\nnow\\u0020\n", "\n  DON\\'T GO\\nNOW\\u0020\n"},
    {R"("It's  so")", R"(IT\'S \u0020SO)"},
    {"Pay with <xliff:g id='b'>Acme Wallet</xliff:g>", "PAY WITH <xliff:g id='b'>Acme Wallet</xliff:g>"},
    {R"("At <x:g>Joe's</x:g>")", R"(AT "<x:g>Joe's</x:g>")"},
    {"Ask <x:g>@joe</x:g>", R"(""<x:g>@joe</x:g> fragen)", "<s1/> fragen"},
    {R"(<![CDATA[See <a href="x">it\'s</a>]]>)", R"(<![CDATA[SEE <a href="x">IT\'S</a>]]>)"},
    {R"(See &lt;a href=\"x\">it&lt;/a> \uD83D\uDE00)", R"(SEE &lt;a href=\"x\"&gt;IT&lt;/a&gt; \uD83D\uDE00)"},
    {"Sure of <x:g>%s</x:g>", "<x:g>%s</x:g> 100%% sûr", "<s1/> 100% sûr"},
    {"Put %s in <x:g>%d MB</x:g>", "<x:g>%2$d MB</x:g> pour %1$s", "<s2/> pour <s1/>"},
    {"@string/other", ""}, {" ?android:attr/text ", ""}, {"true", ""}, {"pref_key", ""},
  });
  ExpectXml("<resources>", "</resources>", {
    {"<string name='a'>Half off</string>", R"(<string name='a' formatted="false">50 % ou 60 % de moins</string>)",
     "50 % ou 60 % de moins"},
    {"<bool name='a'>yes</bool><array name='b'><item>Word</item></array><item name='c' type='id'>Word</item>", ""},
    {"<string name='a' translatable='false'>Word</string><string-array name='b_values'><item>dark</item></string-array>", ""},
    {"<string-array name='a'><item>Sale</item></string-array>",
     R"(<string-array name='a'><item>5\u0025 ou 6\u0025 de moins</item></string-array>)", "5% ou 6% de moins"},
    {"<title>Don't</title>", "<title>DON'T</title>"},
    {"<plurals name='a'>\n <item quantity='one'>One cat</item>\n <item quantity='other'>%d cats</item></plurals>",
     "<plurals name='a'>\n <item quantity='one'>%d CATS</item>\n <item quantity='few'>%d CATS</item>\n <item quantity='many'>%d CATS</item>\n <item quantity='other'>%d CATS</item></plurals>", "", "ru"},
    {"<plurals name='a'><item quantity='one'>One cat</item><item quantity='other'>%d cats</item></plurals>",
     "<plurals name='a'><item quantity='one'>ONE CAT</item><item quantity='other'>%d CATS</item></plurals>", "", "de"},
  });
  // clang-format on
}

TEST(Android, ShowsTheModelANumberForEachQuantity) {
  const Outcome outcome = Translate(
      "a.xml",
      "<resources><plurals name='a'><item quantity='other'>%d cats</item></plurals></resources>",
      {.target = "pl"});
  EXPECT_EQ(outcome.passages, (std::vector<std::string>{"<s1/> cats", "<s1>1</s1> cats",
                                                        "<s1>3</s1> cats", "<s1>5</s1> cats"}));
}

TEST(XmlStrings, SurviveMutations) {
  const std::vector<std::string> insertions = {"\"",      "'",   "\\",       "%", "&#13;",
                                               "<b/>",    "\n ", "{",        "|", "<![CDATA[]]>",
                                               "<!---->", "\\u", "<target/>"};
  std::mt19937 chance(24);
  size_t translated = 0;
  for (const std::string name : {"xliff1.xlf", "xliff2.xlf", "android.xml"}) {
    std::stringstream seed;
    seed << std::ifstream(XIYI_SEEDS "/" + name).rdbuf();
    for (int round = 0; round < 16; ++round) {
      std::string file = seed.str();
      for (int i = 0; i < 3; ++i) {
        const size_t at = std::min(file.find('>', chance() % file.size()) + 1, file.size() - 1);
        file.insert(at, insertions[chance() % insertions.size()]);
      }
      if (round % 5 == 0) file.erase(chance() % file.size(), chance() % 20);
      try {
        EXPECT_EQ(Translate(name, file, {.model = Echo}).bytes, file);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
        continue;
      }
      const auto odd = [](const std::string& passage) { return "@'\"]]><s2>\\ & <" + passage; };
      EXPECT_EQ(XmlRefusal(name, Translate(name, file, {.model = odd}).bytes), "") << file;
      ++translated;
    }
  }
  EXPECT_GT(translated, 20U);
}

}  // namespace
}  // namespace xiyi::formats
