// What the model is asked, and what is made of given answers.
#include "translation/markup/document.h"

#include <gmock/gmock.h>

#include <thread>

#include "base/format.h"
#include "markup/judge.h"
#include "markup/models.h"
#include "support/errors.h"
#include "translation/markup/markdown_tree.h"
#include "translation/markup/readers.h"

namespace xiyi::markup {
namespace {

using testing::FailsWith;
using Texts = std::vector<std::string>;
using enum Markup;

bool Always(std::string_view /*text*/) { return true; }

Texts Asked(std::string_view source, Markup markup, size_t most_bytes = 400) {
  Texts texts;
  const auto record = [&](const std::string& passage) { return texts.emplace_back(passage); };
  EXPECT_EQ(Translated(source, markup, record, most_bytes).text, source);
  return texts;
}

Outcome Answered(std::string_view source, Markup markup, const Texts& answers,
                 size_t most_bytes = 400) {
  size_t next = 0;
  const auto model = [&](const std::string&) { return answers.at(next++); };
  Outcome outcome = Translated(source, markup, model, most_bytes);
  EXPECT_EQ(next, answers.size());
  return outcome;
}

std::string Out(std::string_view source, Markup markup, const std::string& answer) {
  return Answered(source, markup, {answer}).text;
}

std::string Repeated(std::string_view text, size_t count) {
  std::string repeated;
  while (count-- > 0) repeated += text;
  return repeated;
}

TEST(Passages, OfPlainTextAreLinesWithLetters) {
  EXPECT_EQ(Asked("\uFEFF  One. Two.\r\n\r\n42 %\n{name}\n\t三\rhttps://a.example\n", kText),
            (Texts{"One. Two.", "三"}));
  EXPECT_EQ(Asked("", kText), Texts{});
  const Document document("  Hi {name}!\n", kText, Always);
  const Passage& passage = document.passages()[0];
  EXPECT_TRUE(passage.tagged);
  EXPECT_EQ(passage.words, "Hi !");
  EXPECT_EQ(passage.source, (text::Span{2, 12}));
}

TEST(Passages, HidePlaceholdersAndAddresses) {
  for (const std::string atom : {"%1$s",
                                 "%d",
                                 "%-5.2f",
                                 "%(n)s",
                                 "%@",
                                 "%1",
                                 "%%",
                                 "%PATH%",
                                 "{name}",
                                 "{0}",
                                 "{}",
                                 "{用户}",
                                 "{0:.2f}",
                                 "{{ a.b | c }}",
                                 "{% if a %}",
                                 "${x}",
                                 "<s1>",
                                 "</s2>",
                                 "<s3/>",
                                 "<source>",
                                 "</target>",
                                 "https://a.example/b_(c)?d=e",
                                 "www.a.example",
                                 "jo.li@a.example",
                                 "https://a.example/wiki/中国"}) {
    EXPECT_EQ(Asked("See (" + atom + "), ok", kText), Texts{"See (<s1/>), ok"}) << atom;
  }
  for (const std::string text : {"50% off", "50%off", "a {set of words} here", "a < b > c", "$5"}) {
    EXPECT_EQ(Asked("Get " + text, kText), Texts{"Get " + text});
  }
  EXPECT_EQ(Asked("请访问https://a.example获取", kMarkdown), Texts{"请访问<s1/>获取"});
}

TEST(Passages, KeepTheWordsThatFollowAUrl) {
  for (const Markup markup : {kText, kHtml, kMarkdown}) {
    for (const std::string url : {"https://a.example/", "https://a.example/app/",
                                  "www.a.example/v2", "https://a.example/文档/a.html"}) {
      for (const std::string words : {"下载最新版本并重启电脑。", "下载。", "下载最新的App并重启",
                                      "下载新版本,然后重启", "에서。"}) {
        for (const std::string lead : {"请到", "请到 "}) {
          EXPECT_EQ(Asked(Formatted("{}{}{}", lead, url, words), markup),
                    Texts{Formatted("{}<s1/>{}", lead, words)})
              << url;
        }
      }
    }
    EXPECT_EQ(Asked("到https://a.example/下载或到https://b.example(官网)", markup),
              Texts{"到<s1/>下载或到<s2/>(官网)"});
  }
  EXPECT_EQ(Out("At https://a.example/ now", kText, "到<s1/>下载"), "到https://a.example/ 下载");
}

TEST(Passages, HideTheChineseOfAUrlThatIsSetOff) {
  for (const Markup markup : {kText, kHtml, kMarkdown}) {
    for (const auto& [before, after] :
         std::vector<std::pair<std::string, std::string>>{{"见 ", " 的说明"},
                                                          {"见（", "）的说明"},
                                                          {"见(", ")的说明"},
                                                          {"见“", "”。"},
                                                          {"网址：", ""},
                                                          {"See ", "."}}) {
      EXPECT_EQ(Asked(Formatted("{}https://a.example/中华人民共和国A股{}", before, after), markup),
                Texts{Formatted("{}<s1/>{}", before, after)});
    }
    for (const std::string url : {"https://a.example/文档/安装和升级的说明2024.pdf",
                                  "https://a.example/s?q=手机壳和贴膜&p=2",
                                  "https://a.example/wiki/中国", "https://例子.中国/a"}) {
      EXPECT_EQ(Asked("见" + url + "。", markup), Texts{"见<s1/>。"}) << url;
    }
  }
  EXPECT_EQ(Asked("见<a href=x>https://a.example/安装和升级说明</a>吧", kHtml), Texts{"见<s1/>吧"});
  EXPECT_EQ(Out("见[这里](https://a.example/安装和升级说明)吧", kMarkdown, "See <s1>it</s1>"),
            "See [it](https://a.example/安装和升级说明)");
}

TEST(Passages, KeepBrokenUtf8FromTheModel) {
  for (const Markup markup : {kText, kHtml, kMarkdown}) {
    EXPECT_EQ(Asked("a \xFF\xE4\xB8 b", markup), Texts{"a <s1/> b"});
    EXPECT_EQ(Out("a \xFF b\xFE", markup, "x y"), "x \xFFy\xFE");
  }
}

TEST(Passages, OfHtmlCarryInlineTagsOnly) {
  EXPECT_EQ(Asked("<h1><b>A &amp; B</b></h1><p>Go <a href=x>to <i>it</i></a>\r\n  or "
                  "<code>f</code><br>商品\n没收到<script>no</script>",
                  kHtml),
            (Texts{"A & B", "Go <s1>to <s2>it</s2></s1> or <s3/>", "商品没收到"}));
  EXPECT_EQ(Asked("<td translate=no>a</td><td>b</td>", kHtml), Texts{"b"});
}

TEST(Passages, OfXmlFollowMixedContent) {
  EXPECT_EQ(Asked("<r>\n <a>One</a> <b>Two <c><d>x</d></c><e/></b></r>", kXml),
            (Texts{"One", "Two <s1><s2>x</s2></s1><s3/>"}));
  EXPECT_EQ(Asked("<?xml version='1.0'?>\n<a>One</a><a>Two</a>", kXml), (Texts{"One", "Two"}));
  EXPECT_EQ(Asked("\uFEFF<a>One</a> and", kXml), Texts{"<s1>One</s1> and"});
  EXPECT_EQ(Asked("<!DOCTYPE a [<!ENTITY e SYSTEM 'absent.xml'>]><a>See &e; now</a>", kXml),
            Texts{"See <s1/> now"});
  EXPECT_THAT([] { Asked("<a>\n\n<b></a>", kXml); },
              FailsWith(ErrorCode::kInvalidArgument, "line 3: mismatched tag"));
}

TEST(Passages, OfMarkdownAreWholeSentences) {
  EXPECT_EQ(Asked("---\nslug: keep\n---\n> A \\* **b\n>   c** &copy;\n\n```\nno\n```\n\n"
                  "|x \\| y|`z`|\n|-|-|\n\n$$\na_b\n$$\n",
                  kMarkdown),
            (Texts{"A * <s1>b c</s1> ©", "x | y"}));
}

TEST(Passages, OfMarkdownGoOnAfterEmptyCellsAndHeadings) {
  EXPECT_EQ(Asked("#\n\n|a|b|c|\n|-|-|-|\n||d|\n|e|\n", kMarkdown),
            (Texts{"a", "b", "c", "d", "e"}));
}

TEST(Passages, HideTemplatesWhateverTheyHold) {
  for (const std::string atom :
       {"{{ a*b*c }}", R"({{ title | append: "</b>" }})", "{{{ raw }}}", "<%= user.name %>",
        "<?= $a->b ?>", "{% t 'a_b' %}", "https://a.example/{{ id }}/edit"}) {
    for (const Markup markup : {kHtml, kMarkdown}) {
      EXPECT_EQ(Asked("See " + atom + " now", markup), Texts{"See <s1/> now"}) << atom;
      EXPECT_EQ(Out("See " + atom + " now", markup, "A <s1/> b"), "A " + atom + " b");
    }
  }
  EXPECT_EQ(Out("See [it]({{ site.url }}/a.html).", kMarkdown, "<s1>A</s1> b"),
            "[A]({{ site.url }}/a.html) b");
  EXPECT_EQ(Asked("One\n{% if a %}\nTwo\n<?php\n\n$a = '<p>no'; ?>Three", kHtml),
            (Texts{"One", "Two", "Three"}));
  EXPECT_EQ(Asked("<code>{{</code> and <code>}}</code>", kHtml), Texts{"<s1/> and <s2/>"});
  EXPECT_EQ(Asked("`{{` and `}}`", kMarkdown), Texts{"<s1/> and <s2/>"});
}

TEST(Passages, OfMarkdownHideMathsDirectivesAndFrontMatter) {
  EXPECT_EQ(
      Asked("---\n\nkey: |\n  ---\nlayout: post\n---\n:::note\nLet $\\alpha_i*b$ be {__x__}, see "
            "[[A page]]\n$$\n\\sum_i x\n$$\nthen\n:::\n!!! tip \"Hint\"\n",
            kMarkdown),
      (Texts{"Let <s1/> be <s2/>, see <s3/>", "then", "Hint"}));
  for (const char* text : {"From $5 to $10, or 5$", "价格$5或者6$吧", "Pay $5/$6"}) {
    EXPECT_EQ(Asked(text, kMarkdown), Texts{text});
  }
  EXPECT_EQ(Asked("Hi %1$s and %2$s", kMarkdown), Texts{"Hi <s1/> and <s2/>"});
  EXPECT_EQ(Asked("---\n\nNote: a rule\n\n---\n", kMarkdown), Texts{"Note: a rule"});
}

TEST(Passages, OfXhtmlGoOnAfterAnEmptyElement) {
  EXPECT_EQ(
      Asked("<head><title/><script src='a.js'/></head><p>One</p><p class='a\n\tnotranslate'>No",
            kHtml),
      Texts{"One"});
}

TEST(Passages, OfXmlHideTheSyntaxThatItCarries) {
  EXPECT_EQ(Asked("<li>Do:<ol><li>One</li><li>Two <b>now</b></li></ol></li>", kXml),
            (Texts{"Do:", "One", "Two <s1>now</s1>"}));
  EXPECT_EQ(Asked("<a>To &lt;a href='/b'&gt;it&lt;/a&gt;&amp;nbsp;&lt;Your name&gt;</a>", kXml),
            Texts{"To <s1/>it<s2/><s3/><Your name>"});
  EXPECT_EQ(Asked("<a><![CDATA[A <code>f</code><!-- c --><q translate=no>X</q> b]]></a>", kXml),
            Texts{"A <s1/><s2/><s3/> b"});
  EXPECT_EQ(Asked("<r><a>@string/name</a><a>One\\nTwo</a></r>", kXml), Texts{"One<s1/>Two"});
  EXPECT_EQ(Asked("{n, plural, one {An item} other {{n} items}}", kXml),
            Texts{"<s1/>An item<s2/><s3/> items<s4/>"});
}

TEST(Passages, OfMarkdownThatCannotBeAlignedArePlainWords) {
  const MarkdownTree tree("One *two* [link](three) `four` three");
  cmark_node* paragraph = cmark_node_first_child(tree.get());
  const std::string_view content = "?One *two* [link](three) `four` three";
  markdown::Values values;
  EXPECT_FALSE(AlignInlines(paragraph, content, values).has_value());
  std::string words;
  for (const Token& token : FindPlainWords(paragraph, content)) words += token.span.In(content);
  EXPECT_EQ(words, "One two   three");
}

TEST(Splitting, PrefersSentencesThenClausesThenWords) {
  EXPECT_EQ(Asked("Dr. Li paid 3.5 yuan. Ok. Fine! Then he left.", kText, 26),
            (Texts{"Dr. Li paid 3.5 yuan. Ok.", "Fine! Then he left."}));
  EXPECT_EQ(Asked("One two, three four five six", kText, 16),
            (Texts{"One two,", "three four five", "six"}));
  EXPECT_EQ(Asked("他说：“好。”然后走了。", kText, 24), (Texts{"他说：“好。”", "然后走了。"}));
  EXPECT_EQ(Asked("abe\u0301cd", kText, 3), (Texts{"ab", "e\u0301", "cd"}));
}

TEST(Splitting, ShowsWholePairsOnBothSidesOfACut) {
  const std::string source = "Aa <b>bb. Cc</b> dd.";
  EXPECT_EQ(Asked(source, kHtml, 16), (Texts{"Aa <s1>bb.</s1>", "<s1>Cc</s1> dd."}));
  const Outcome outcome = Answered(source, kHtml, {"X <s1>y</s1>.", "<s1>Z</s1> w."}, 16);
  EXPECT_EQ(outcome.text, "X <b>y. Z</b> w.");
  EXPECT_EQ(outcome.mended, 0);
}

TEST(Splitting, MeasuresEachByteAFewTimes) {
  for (const char* unit : {"A short one. ", "word ", "字", "<b>a</b> b, "}) {
    const std::string source = Repeated(unit, 20'000);
    size_t calls = 0;
    size_t bytes = 0;
    const Document document(source, kHtml, [&](std::string_view text) {
      ++calls;
      bytes += text.size();
      return text.size() <= 300;
    });
    for (const Passage& passage : document.passages()) ASSERT_LE(passage.text.size(), 300);
    EXPECT_LT(calls, 3 * document.passages().size()) << unit;
    EXPECT_LT(bytes, 6 * source.size()) << unit;
  }
}

TEST(Splitting, JoinsPassagesAsTheirScriptsNeed) {
  EXPECT_EQ(Answered("你好。再见。", kText, {"Hello.", "Bye."}, 9).text, "Hello. Bye.");
  EXPECT_EQ(Answered("Hello. Bye.", kText, {"你好。", "再见。"}, 9).text, "你好。再见。");
  EXPECT_EQ(Answered("Hello. Bye.", kText, {"Salut.", "Adieu."}, 9).text, "Salut. Adieu.");
  EXPECT_EQ(Answered("<b>你好。</b><i>再见。</i>", kHtml, {"Hi.", "Bye."}, 9).text,
            "<b>Hi.</b> <i>Bye.</i>");
}

TEST(Answers, MayReorderAndDamageTags) {
  for (const char* answer : {"<s2/> x <s1>y</s1>", "<s2></s2> x <1>y</ s1>", "<S2 /> x <S1>y</1>",
                             "<target><s2> x <s1>y</s1></target>"}) {
    const Outcome outcome = Answered("<b>a</b> b <img>", kHtml, {answer});
    EXPECT_EQ(outcome.text, "<img> x <b>y</b>");
    EXPECT_EQ(outcome.mended, 0) << answer;
  }
}

TEST(Answers, AreMendedAroundTheTagsThatAreRight) {
  const auto mended = [](std::string_view source, const std::string& answer) {
    const Outcome outcome = Answered(source, kHtml, {answer});
    EXPECT_EQ(outcome.mended, 1) << answer;
    return outcome.text;
  };
  EXPECT_EQ(mended("aa <b>bb</b> cc <i>dd</i>", "<s2>w</s2> xx yy zz"), "<i>w</i> <b>xx</b> yy zz");
  EXPECT_EQ(mended("Open <b>Acme</b> now", "现在就打开 Acme。"), "现在就打开 <b>Acme</b>。");
  EXPECT_EQ(mended("a <b>b <i>c</i></b>", "x <s2>y</s2> z"), "x <b><i>y</i></b> z");
  EXPECT_EQ(mended("a <b>b</b>", "<s1>x</s1> <s1>y</s1><s7/>"), "<b>x</b> y");
  EXPECT_EQ(mended("aa {n} bb", "xx yy"), "xx {n} yy");
  EXPECT_EQ(mended("%s has %d", "<s2/> of <s1/>"), "%s of %d");
}

TEST(Answers, WithoutWordsLeaveTheSource) {
  const Document document("<p>a <b>b</b></p>", kHtml, Always);
  const Rendering rendering = document.Render(0, " <s1></s1>\n");
  EXPECT_EQ(rendering.text, "a <b>b</b>");
  EXPECT_TRUE(rendering.untranslated);
  EXPECT_EQ(document.Render(0, "x <s1>y</s1>").words, "x y");
}

TEST(Answers, AreEscapedForTheirPlace) {
  EXPECT_EQ(Out("a", kText, "x <b>\r\n\n & y"), "x <b> & y");
  EXPECT_EQ(Out("<p>a", kHtml, "<script>&lt;"), "<p>&lt;script&gt;&amp;lt;");
  EXPECT_EQ(Out("<a>b</a>", kXml, "x\x01\uFFFF<\xFF"), "<a>x&lt;\uFFFD</a>");
  EXPECT_EQ(Out("<![CDATA[b]]>", kXml, "x<]]>"), "<![CDATA[x<]]]]><![CDATA[>]]>");
  EXPECT_EQ(Out("a", kMarkdown, "- *x* a_b [y](z) <i> R&D"),
            "\\- \\*x\\* a_b &#91;y&#93;(z) &lt;i> R&D");
  EXPECT_EQ(Out("a", kMarkdown, "1. x www.a.b"), "1\\. x www\\.a.b");
  EXPECT_EQ(Out("# a", kMarkdown, "1. x #"), "# 1. x \\#");
  EXPECT_EQ(Out("|a|\n|-|", kMarkdown, "x|y\nz"), "|x&#124;y z|\n|-|");
}

TEST(Answers, KeepTheSourcesEscapes) {
  EXPECT_EQ(Out(R"(In \$HOME/\$USER)", kMarkdown, "$HOME/$USER 里"), R"(\$HOME/\$USER 里)");
  EXPECT_EQ(Out(R"(a \:b\: \@c \#1 \^d\^ \=\=e \$5)", kMarkdown, "$5 x :b: @c #1 ^d^ ==e"),
            R"(\$5 x \:b\: \@c \#1 \^d\^ \=\=e)");
  EXPECT_EQ(Out(R"(1\. Run \-\-all)", kMarkdown, "1. Re-run --all."), R"(1\. Re-run \-\-all.)");
  EXPECT_EQ(Out(R"(A \(word\) (b))", kMarkdown, "X (c) (y)"), R"(X \(c\) (y))");
  for (const Markup markup : {kHtml, kMarkdown}) {
    EXPECT_EQ(Out("&#36;a/&#36;b c", markup, "x $a/$b"), "x &#36;a/&#36;b");
  }
}

TEST(Answers, OpenNoTemplateOrFormula) {
  for (const std::string syntax :
       {"{{ a }}",  "{{{ a }}}",  "{% a %}", "{{< a >}}", "{{% a %}}", "<% a %>", "<%= a %>",
        "<?= a ?>", "<?php a ?>", "{# a #}", "${a}",      "{: a}",     "{_a_}",   "[[a]]",
        "$$a$$",    "$a$",        "$1+1$",   "!!! a",     "??? a",     ":::a"}) {
    for (const auto& [source, markup] :
         {std::pair("b", kHtml), {"b", kMarkdown}, {"<p>b</p>", kMarkdown}}) {
      const std::string out = Out(source, markup, syntax + " x");
      EXPECT_EQ(MaskForeignSyntax(out, markup), out);
      EXPECT_THAT(out, ::testing::Not(::testing::ContainsRegex(R"(\{[{%#]|<[%?]|\$\{)")));
      EXPECT_EQ(text::Trim(Judge(out, markup).text), syntax + " x");
    }
  }
  EXPECT_EQ(Out("a {n} {{ b }}", kHtml, "x {<s1/>} <s2/>"), "x &#123;{n}} {{ b }}");
  EXPECT_EQ(Out("From $5 to $6", kMarkdown, "$5 x $6 {a b}"), "$5 x $6 &#123;a b}");
}

TEST(Answers, LeaveATablesCellsApart) {
  const std::string source = "|a|b|\n|-|-|\n|c|d|\n";
  for (const std::string answer : {"x\\", "x\\\\", "x\\|y", "\\|x|"}) {
    const Parsed parsed = Judge(Answered(source, kMarkdown, Texts(4, answer)).text, kMarkdown);
    EXPECT_EQ(parsed.structure, Judge(source, kMarkdown).structure);
    EXPECT_THAT(parsed.text, ::testing::HasSubstr(answer + '\n'));
  }
}

TEST(Answers, KeepMarkdownsEmphasisAndLinksWorking) {
  EXPECT_EQ(Out("a _b_ c", kMarkdown, "这<s1>很</s1>好"), "这*很*好");
  EXPECT_EQ(Out("**a:** b", kMarkdown, "<s1>注意：</s1>这里"), "**注意：** 这里");
  EXPECT_EQ(Out("a **b** c", kMarkdown, "x<s1> y </s1>z"), "x **y** z");
  EXPECT_EQ(Out("a ***b*** c", kMarkdown, "x <s1><s2>y</s2></s1>"), "x ***y***");
  EXPECT_EQ(Out("[Home]\n\n[home]: /", kMarkdown, "<s1>首页</s1>"), "[首页][Home]\n\n[home]: /");
  EXPECT_EQ(Out("See https://a.example now", kMarkdown, "见<s1/>。"), "见 https://a.example 。");
}

TEST(Answers, GetTheSourcesLineBreaks) {
  EXPECT_EQ(Out("> aa bb\r\n> cc dd", kMarkdown, "ww xx - yy zz"), "> ww xx -\r\n> yy zz");
  EXPECT_EQ(Out("a\nb", kMarkdown, "x -"), "x\n\\-");
  EXPECT_EQ(Out("<p>aa\n  bb</p>", kHtml, "你好，世界"), "<p>你好，\n  世界</p>");
  EXPECT_EQ(Out("a\nb", kMarkdown, "x"), "x\n\u200B");
}

TEST(Limits, RefuseWhatWouldTakeQuadraticTime) {
  const auto expect_refusal = [](const std::string& source, Markup markup, const char* cause) {
    EXPECT_THAT([&] { Asked(source, markup); }, FailsWith(ErrorCode::kLimitExceeded, cause))
        << source.substr(0, 20);
  };
  for (const char* open : {"<div>", "<b>a", "<table><td>", "<svg><g>", "<ul><li>"}) {
    expect_refusal(Repeated(open, 200'000), kHtml, "512 levels");
  }
  expect_refusal(Repeated("<a>", 200'000), kXml, "512 levels");
  expect_refusal(Repeated("> - ", 200'000) + "a", kMarkdown, "512 levels");
  expect_refusal(Repeated("*a ", 2000) + Repeated(" a*", 2000), kMarkdown, "512 levels");
  expect_refusal(Repeated("|a", 2000) + '\n' + Repeated("|-", 2000) + Repeated("\na", 2000),
                 kMarkdown, "cells");
  std::string attributes;
  for (int i = 0; i < 100'000; ++i) attributes += " a" + std::to_string(i);
  expect_refusal("<p" + attributes + '>', kHtml, "attributes");
  expect_refusal("<p><b a=" + std::string(100'000, 'x') + '>' + Repeated("<p>a", 20'000), kHtml,
                 "memory");
  EXPECT_EQ(Asked(Repeated("<div>", 500) + "a", kHtml), Texts{"a"});
}

TEST(Limits, DoNotCountSiblingsAsDepth) {
  for (const char* unit : {"**1** ", "*1* ", "1.5. ", "(1) ", "- ", "* ", "-> ", "... ", "1>",
                           "<details>\n\nb</details>\n\n", "<div id='a'/>\n"}) {
    EXPECT_EQ(Asked(Repeated(unit, 600) + "\n\na", kMarkdown).back(), "a") << unit;
  }
  for (const char* unit : {">", "1. ", "> - "}) {
    EXPECT_EQ(Asked("```\n" + Repeated(unit, 600) + "b\n```\na", kMarkdown), Texts{"a"}) << unit;
  }
  for (const char* unit : {"<span id='a'/>b", "<div/>b", "<my-icon />b"}) {
    EXPECT_EQ(Asked(Repeated(unit, 1200), kHtml), Texts(1200, "b")) << unit;
  }
  EXPECT_EQ(Asked(Repeated("> ", 512) + "a", kMarkdown), Texts{"a"});
}

TEST(Limits, LeaveLongFlatDocumentsAlone) {
  testing::Random random(5);
  for (const char* unit :
       {"<p>a", "a <b>b</b> ", "a{{", "a<% $[[", "[a](b) ", "a\n", "a &amp; ", "a <T> "}) {
    const std::string source = Repeated(unit, 10'000);
    for (const Markup markup : {kHtml, kMarkdown}) {
      if (markup == kHtml && source.starts_with("a <T>")) continue;
      const Outcome outcome = Translated(source, markup, Careless(random), source.size() * 4);
      EXPECT_EQ(ModelLetters(outcome.text), ModelLetters(outcome.answers)) << unit;
    }
  }
}

TEST(Documents, CanBeReadOnManyThreads) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int round = 0; round < 200; ++round) {
        ASSERT_EQ(Asked("a ~~b~~ c", kMarkdown), Texts{"a <s1>b</s1> c"});
      }
    });
  }
}

}  // namespace
}  // namespace xiyi::markup
