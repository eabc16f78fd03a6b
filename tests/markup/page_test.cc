// What a page has beside its sentences: attributes, its language, front matter and anchors.
#include <gtest/gtest.h>

#include <cctype>

#include "markup/models.h"
#include "translation/markup/document.h"
#include "translation/markup/front_matter.h"
#include "translation/markup/site.h"
#include "translation/markup/slugs.h"

namespace xiyi::markup::page_test {

using enum Markup;

// Capitals, and X for each other character outside ASCII. Tags stay.
std::string Capitals(const std::string& passage) {
  std::string answer;
  for (size_t at = 0; at < passage.size(); ++at) {
    const auto byte = static_cast<unsigned char>(passage[at]);
    const bool tag = byte == 's' && at + 1 < passage.size() && std::isdigit(passage[at + 1]) != 0;
    if (byte < 0x80) answer += static_cast<char>(tag ? byte : std::toupper(byte));
    if (byte >= 0xC0) answer += 'X';
  }
  return answer;
}

// It changes every slug, which capitals do not.
std::string Prefixed(const std::string& passage) { return "Le " + Capitals(passage); }

Model Saying(const std::string& answer) {
  return [answer](const std::string&) { return answer; };
}

std::string Through(std::string_view source, Markup markup, const Model& model,
                    const Destination& destination = {}, size_t most_bytes = 400) {
  const auto fits = [=](std::string_view text) { return text.size() <= most_bytes; };
  const Document document(source, markup, fits, {}, destination);
  std::string out;
  Document::Writer writer(document, out);
  for (const Passage& passage : document.passages()) writer.Add(model(passage.text));
  return out;
}

struct Row {
  std::string_view source;
  std::string_view expected = source;
};

void ExpectRows(Markup markup, const Model& model, std::initializer_list<Row> rows,
                const Destination& destination = {}) {
  for (const Row& row : rows) {
    EXPECT_EQ(Through(row.source, markup, model, destination), row.expected);
    EXPECT_EQ(Through(row.source, markup, Echo, destination), row.source);
  }
}

TEST(Attributes, WithWordsAreTranslated) {
  for (const Markup markup : {kHtml, kMarkdown}) {
    ExpectRows(
        markup, Capitals,
        {{R"(See <a href="x" title="a &amp; b">it</a> <img src=a alt=cat> now)",
          R"(SEE <a href="x" title="A &amp; B">IT</a> <img src=a alt="CAT"> NOW)"},
         {"<div ARIA-LABEL = 'one\r\n  two' id=x><textarea placeholder='say'>keep</textarea></div>",
          "<div ARIA-LABEL = 'ONE\r\n  TWO' id=x><textarea "
          "placeholder='SAY'>keep</textarea></div>"},
         {"<p><input type=Submit value=go><input type=submit name=a value=go><input value=go>"
          "<input type=reset name=a value='clear'><button value=go>go</button></p>",
          "<p><input type=Submit value=\"GO\"><input type=submit name=a value=go><input value=go>"
          "<input type=reset name=a value='CLEAR'><button value=go>GO</button></p>"},
         {R"(<p title="by {{ t "a" }} and <?= $b ?>, <b>now</b>"></p>)",
          R"(<p title="BY {{ t "a" }} AND <?= $b ?>, <b>NOW</b>"></p>)"},
         {"<div>\n<my-field label='name' />\n</div>", "<div>\n<my-field label='NAME' />\n</div>"},
         {"a <span translate=no title=x>b <img alt=y> <img translate=yes alt=''></span>",
          "A <span translate=no title=x>b <img alt=y> <img translate=yes alt=''></span>"},
         {"a <code title='one'>b <i title=two>c</i></code>",
          "A <code title='ONE'>b <i title=two>c</i></code>"},
         {"<p><img alt='a.png' title=':smile:' :title='b c'><img alt='x y' translate=no></p>"}});
  }
  ExpectRows(kHtml, Capitals,
             {{"<meta name=description content='a'><meta property='og:title' content='b'>"
               "<meta name=viewport content='c'><link rel='alternate stylesheet' title='d'>",
               "<meta name=description content='A'><meta property='og:title' content='B'>"
               "<meta name=viewport content='c'><link rel='alternate stylesheet' title='d'>"},
              {R"(<iframe srcdoc="<p id=&quot;a&quot;>b &amp;amp; c"></iframe>)",
               R"(<iframe srcdoc="<p id=&quot;a&quot;>B &amp;amp; C"></iframe>)"},
              {"<b title='a'>one<p>two</b>", "<b title='A'>ONE<p>TWO</b>"},
              {"<div translate=no><img translate=yes alt='a'>b</div>",
               "<div translate=no><img translate=yes alt='A'>b</div>"}});
  ExpectRows(kMarkdown, Capitals,
             {{"> a <img\n> alt='one\n> two'> b", "> A <img\n> alt='ONE\n> TWO'> B"},
              {"[a <img alt='b'>]\n\n[a <img alt='b'>]: c",
               "[A <img alt='b'>][a <img alt='b'>]\n\n[a <img alt='b'>]: c"}});
}

TEST(Attributes, HoldWhateverTheModelWrites) {
  ExpectRows(kHtml, Saying(R"(l'a "b" <i> & {{c | `)"),
             {{R"(<img alt="x" title='x'>)",
               R"(<img alt="l'a &quot;b&quot; &lt;i&gt; &amp; &#123;&#123;c &#124; &#96;" )"
               R"(title='l&#39;a "b" &lt;i&gt; &amp; &#123;&#123;c &#124; &#96;'>)"}});
}

TEST(Attributes, MoveWithTheirTags) {
  const auto model = [](const std::string& passage) {
    return passage.starts_with("see") ? "<s2/> <s1>x</s1> y" : Capitals(passage);
  };
  ExpectRows(kHtml, model,
             {{"see <a title='a'>b</a> <img alt='c'>", "<img alt='C'> <a title='A'>x</a> y"}});
  const auto only_words = [](const std::string& passage) { return passage == "c" ? "d" : passage; };
  ExpectRows(kHtml, only_words, {{"a <img alt='c'> b", "a <img alt='d'> b"}});
}

TEST(Options, SubmitWhatTheyDid) {
  ExpectRows(kMarkdown, Capitals,
             {{"a <select><option>b\nc</option><option>*d*</option></select> e",
               "A <select><option value=\"b c\">B\nC</option><option>*d*</option></select> E"}});
  ExpectRows(kHtml, Capitals,
             {{"<select><optgroup label='a'><option selected> b\r\n &amp; \"c\" <option>1"
               "<option value=d>e</option><option title='f'>{{ g \"h\" }} i</option></select>",
               "<select><optgroup label='A'><option selected value=\"b &amp; &quot;c&quot;\"> B\r\n"
               " &amp; \"C\" <option>1<option value=d>E</option>"
               "<option title='F' value=\"{{ g \"h\" }} i\">{{ g \"h\" }} I</option></select>"},
              {"<select>{% for a in b %}<option>item {% endfor %}</select>"}});
}

TEST(Language, IsSetOnThePage) {
  ExpectRows(kHtml, Capitals,
             {{"<!DOCTYPE html><html lang=en xml:lang='en'><p lang=en>a<pre lang=en>b",
               "<!DOCTYPE html><html lang=fr xml:lang='fr'><p lang=fr>A<pre lang=en>b"},
              {"{% load a %}<!-- <p> --><html>a", "{% load a %}<!-- <p> --><html lang=\"fr\">A"},
              {"---\n---\n<html lang='ar' dir=RTL>a", "---\n---\n<html lang='fr' dir=ltr>A"},
              {"<html lang='{{ a }}'>b", "<html lang='{{ a }}'>B"},
              {"{# Not <b>, a note #}\n<html lang=en>a", "{# Not <b>, a note #}\n<html lang=fr>A"},
              {"<html lang>a", "<html lang=fr>A"},
              {"<html lang=en><p>42"},
              {"<p lang=en>a", "<p lang=en>A"}},
             {"fr"});
  ExpectRows(kHtml, Capitals,
             {{"<html>a", R"(<html lang="he" dir="rtl">A)"},
              {"<html dir=auto lang=en>a", "<html dir=auto lang=he>A"}},
             {"he"});
}

TEST(Glyphs, AndFormulasNeverReachTheModel) {
  for (const std::string atom :
       {R"(<i class="material-icons">shopping_cart</i>)", "<mat-icon>home</mat-icon>",
        "<span class='x material-symbols-outlined'>search</span>", "<i class=my-icon>home</i>",
        "<span style='font-family: &quot;Wingdings&quot;'>a</span>", "<font face=Symbol>a</font>",
        "<span class=katex><span class=mop>sin</span></span>",
        "<mjx-container><mjx-mi>x</mjx-mi></mjx-container>", "<span class='math inline'>a b</span>",
        R"(<img class=math alt="\sum x">)", "<img src='//latex.example/a' title='sin x'>",
        "<span class=hljs-keyword>if</span>", R"(\(a &lt; \text{b c}\))", "\\[a\n<br>b\\]",
        "$$a + b$$", "$x_i$", "$n$", R"(\begin{align}\begin{cases}a\end{cases} b\end{align})",
        R"(\eqref{sum})"}) {
    EXPECT_EQ(Through("see " + atom + " now", kHtml, Capitals), "SEE " + atom + " NOW");
  }
  ExpectRows(
      kHtml, Capitals,
      {{"<div class=mermaid>graph</div><div class=fragment><div class=\"line\">a</div></div>"},
       {"<body class=math><span class=highlight>a</span> <i class=icon>Buy now</i>",
        "<body class=math><span class=highlight>A</span> <i class=icon>BUY NOW</i>"},
       {"$5 or $6, \\( a <b>b</b> \\)", "$5 OR $6, \\( A <b>B</b> \\)"}});
}

TEST(FrontMatter, HasItsProseTranslated) {
  ExpectRows(
      kMarkdown, Capitals,
      {{"\uFEFF---\r\n# 注释\r\nslug: 安装\r\ntitle: a b # c\r\ntags: [{title: d}]\r\n"
        "sidebar_label: 'it''s'\r\ndescription: >-\r\n  one\r\n  two\r\n\r\n  three\r\nlabel: e\r\n"
        "---\r\nf",
        "\uFEFF---\r\n# 注释\r\nslug: 安装\r\ntitle: A B # c\r\ntags: [{title: d}]\r\n"
        "sidebar_label: 'IT''S'\r\ndescription: >-\r\n  ONE\r\n  TWO\r\n\r\n  THREE\r\nlabel: e\r\n"
        "---\r\nF"},
       {"---\nhero:\n  name: a\n  text: b\n  actions:\n    - {text: c, link: d}\nfeatures:\n"
        "- details: \"use `e` and [f](g)\"\n---\n",
        "---\nhero:\n  name: a\n  text: B\n  actions:\n    - {text: C, link: d}\nfeatures:\n"
        "- details: \"USE `e` AND [F](g)\"\n---\n"},
       {"---\ntitle: &t a\nslug: *t\nsummary: true\nsubtitle: home.subtitle\nparent: b\n---\n"},
       {"---\nparent: Getting started\n---\n", "---\nparent: GETTING STARTED\n---\n"},
       {"+++\ntitle = 'a' # b\ndate = 2024-01-02T03:04:05Z\nsummary = \"\"\"\nc\nd\"\"\"\n"
        "[menu.main]\nname = \"e\"\n\"title\" = \"f\\u0067\"\n+++\n",
        "+++\ntitle = 'A' # b\ndate = 2024-01-02T03:04:05Z\nsummary = \"\"\"\nC\nD\"\"\"\n"
        "[menu.main]\nname = \"e\"\n\"title\" = \"FG\"\n+++\n"},
       {"{\n \"title\": \"a \\ud83d\\ude00\",\n \"tags\": [\"b\"], \"draft\": false\n}\nc",
        "{\n \"title\": \"A X\",\n \"tags\": [\"b\"], \"draft\": false\n}\nC"},
       {"---\ntitle: a\nb: c: d\n---\n"},
       {"+++\ntitle = \"a\"\nb = c\n+++\n"},
       {"{\n \"title\": \"a\",\n}\n"}});
  ExpectRows(kHtml, Capitals,
             {{"---\nlayout: a\ntitle: b\n---\n<p>c", "---\nlayout: a\ntitle: B\n---\n<p>C"}});
}

TEST(FrontMatter, HoldsWhateverTheModelWrites) {
  for (const std::string source :
       {"---\ntitle: x\nid: z\n---\n", "---\ntitle: 'x'\nid: z\n---\n",
        "---\n{title: x, id: z}\n---\n", "---\ntitle: |\n  x\nid: z\n---\n",
        "+++\ntitle = 'x'\nid = 'z'\n+++\n", "+++\ntitle = '''\nx'''\nid = 'z'\n+++\n",
        "{\"title\": \"x\", \"id\": \"z\"}\n"}) {
    for (const std::string answer : {"a: b", "a #b", "No", "1e3", "- a", "'a'''", "\"a\\", "a, [b]",
                                     "+++ a", "*a", "a:", "安装：b"}) {
      const std::string out = Through(source, kMarkdown, Saying(answer));
      const front_matter::Block block = front_matter::Read(out, 0);
      ASSERT_EQ(block.strings.size(), 2) << out;
      EXPECT_EQ(block.strings[0].text, answer) << out;
    }
  }
}

TEST(Slugs, AreThoseOfEachRenderer) {
  std::string all;
  for (const Slugger slugger : kSluggers) {
    UniqueSlugs slugs(slugger);
    for (const char* text : {"1. Café & a_b", "安装", "安装"}) all += slugs.Next(text) + ' ';
    all += '\n';
  }
  EXPECT_EQ(all,
            "1-café--a_b 安装 安装-1 \n1-café--a_b 安装 安装-1 \n_1-cafe-a-b 安装 安装-1 \n"
            "1-café--a_b 安装 安装_1 \n1-café-a_b 安装 安装_1 \n1-cafe-a_b _1 _2 \n"
            "caf--ab section section-1 \n");
}

TEST(Anchors, AreKeptOnLinkedHeadings) {
  ExpectRows(kMarkdown, Prefixed,
             {{"[](#%E5%AE%89%E8%A3%85)\n## 安装 ##\n## b",
               "[](#%E5%AE%89%E8%A3%85)\n## <a id=\"安装\"></a>Le XX ##\n## Le B"},
              {"# a\n\na\n---\n\n[1]: #a-1", "# Le A\n\n<a id=\"a-1\"></a>Le A\n---\n\n[1]: #a-1"},
              {"# *a* `b`\n\n<a href='#A-b'></a>",
               "# <a id=\"A-b\"></a>Le *A* `b`\n\n<a href='#A-b'></a>"},
              {"<h2>a</h2>\n\n[](#a)", "<h2><a id=\"a\"></a>Le A</h2>\n\n[](#a)"},
              {"# 安装 a\n# a\n[](#a)", "# Le XX A\n# <a id=\"a\"></a>Le A\n[](#a)"},
              {"# a\n```\n[](#a)\n```\n[](https://b.example/#a)",
               "# Le A\n```\n[](#a)\n```\n[](https://b.example/#a)"},
              {"<a name='a'></a>\n\n# a\n[](#a)", "<a name='a'></a>\n\n# Le A\n[](#a)"},
              {"---\nid: x\n---\n# a\n# 1 b\n[](#a) [](#1-b)",
               "---\nid: x\n---\n# Le A {#a}\n# <a id=\"1-b\"></a>Le 1 B\n[](#a) [](#1-b)"},
              {"---\nhide: [toc]\n---\n# a\n[](#a)",
               "---\nhide: [toc]\n---\n# <a id=\"a\"></a>Le A\n[](#a)"}});
  ExpectRows(kMarkdown, Capitals, {{"# a\n[](#a)", "# A\n[](#a)"}});
  ExpectRows(kMdx, Prefixed,
             {{"---\nid: x\n---\n# a\n[](#a)", "---\nid: x\n---\n# <a id=\"a\"></a>Le A\n[](#a)"},
              {"---\nsidebar_position: 1\n---\n# a\n[](#a)",
               "---\nsidebar_position: 1\n---\n# Le A \\{#a}\n[](#a)"}});
  const std::string explicit_id =
      Through("# a {: #b }\n# c\n[](#a) [](#b) [](#c)", kMarkdown, Prefixed);
  EXPECT_EQ(explicit_id.substr(explicit_id.find('{')),
            "{: #b }\n# Le C { #c }\n[](#a) [](#b) [](#c)");
}

TEST(Anchors, AreKeptForLinksAfterNestedCode) {
  for (const std::string code :
       {"```\n    ```\n```\n", "- a\n\n    ```\n    b\n\n", "- ```\n  b\n  ```\n"}) {
    EXPECT_TRUE(Through("# a\n" + code + "[](#a)", kMarkdown, Prefixed).starts_with("# <a id"))
        << code;
  }
}

TEST(Anchors, AreKeptForOtherPages) {
  const std::string page = "# a\n# b\n# c\n# d\n# e\n";
  const auto translated = [&](std::string_view name, std::string_view configuration) {
    Site site;
    site.Add("docs/index.md", "[](guide/01-use.md#a) [](/v1/guide/use/#b) [](other.md#c)");
    site.Add("docs/guide/01-use.md", page);
    site.Add("docs/other.md", "# c\n[](#d) [](https://a.example/x#d)");
    site.Add("menu.json", R"([{"link": "guide/use.html#e"}])");
    site.Add(name, configuration);
    return Through(page, kMarkdown, Prefixed, {"fr", &site});
  };
  const std::string listed = "# Le A {#a}\n# Le B {#b}\n# Le C\n# Le D\n# Le E {#e}\n";
  const std::string elements =
      "# <a id=\"a\"></a>Le A\n# <a id=\"b\"></a>Le B\n# Le C\n# Le D\n# <a id=\"e\"></a>Le E\n";
  EXPECT_EQ(translated("mkdocs.yml", "markdown_extensions:\n  - attr_list\n"), listed);
  EXPECT_EQ(translated("hugo.toml", ""), listed);
  EXPECT_EQ(translated("mkdocs.yml", "markdown_extensions:\n#  - attr_list\n"), elements);
  EXPECT_EQ(translated("notes.txt", "\xFF{["), elements);
}

TEST(Pages, AreGivenOutAsSoonAsTheyAreSettled) {
  const std::string source = "<html lang=en><p>a<p>b <img alt='c'> d<select><option>e</select><p>f";
  const Document document(source, kHtml, [](std::string_view) { return true; }, {}, {"fr"});
  std::string out;
  Document::Writer writer(document, out);
  std::string steps = out + '|';
  for (const Passage& passage : document.passages()) {
    const size_t before = out.size();
    writer.Add(Capitals(passage.text));
    steps.append(out, before) += '|';
  }
  EXPECT_EQ(
      steps,
      "<html lang=|fr><p>A<p>||B <img alt='C'> D<select><option| value=\"e\">E</select><p>|F|");
}

TEST(Pages, SurviveDamage) {
  const std::pair<Markup, std::string> pages[] = {
      {kHtml,
       "---\ntitle: 'A b'\n---\n<html lang=en dir=ltr><meta name=description content=a><p "
       "title=\"b "
       "&amp; {{ c }}\">d \\(e\\) <img alt='f\ng'><select><option>h<option label=i>j</select>"},
      {kMarkdown,
       "---\ntitle: a\nhero: {text: \"b\\n\"}\nsummary: |\n  c\n  d\n---\n# e <img alt=f> {.g}\n\n"
       "h\n==\n[i](#e) [j][k] <h2>l</h2>\n\n[k]: #h\n"},
      {kMarkdown,
       "+++\ntitle = '''a\nb'''\n[c]\ntext = [\"d\\u0041\", {alt = 'e'}]\n+++\n# f\n[](#f)"},
      {kMdx,
       "{\n\"title\": \"a\\ud83d\\ude00\", \"b\": [1, null]\n}\n# c {/* #d */}\n# e\n[](#e)"}};
  testing::Random random(24);
  for (int round = 0; round < 600 && !HasFailure(); ++round) {
    const auto& [markup, whole] = pages[round % 4];
    const std::string source = random.Damage(whole, whole.size());
    Site site;
    site.Add("a/b.md", source);
    const Destination destination{"ar", &site};
    EXPECT_EQ(Through(source, markup, Echo, destination), source);
    const std::string out =
        Through(source, markup, Careless(random), destination, 4 + random.Below(40));
    EXPECT_EQ(Through(out, markup, Echo, destination), out);
    const auto strings = [](std::string_view page) {
      return front_matter::Read(page, 0).strings.size();
    };
    if (strings(source) > 0) {
      EXPECT_EQ(strings(out), strings(source)) << source << "\nbecame\n" << out;
    }
  }
}

}  // namespace xiyi::markup::page_test
