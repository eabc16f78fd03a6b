#include "markup/cases.h"

#include "markup/models.h"

namespace xiyi::markup {
namespace {

using testing::Random;

std::string Sentence(Markup markup, Random& random, const std::string& line_break, int depth = 0) {
  const bool markdown = markup == Markup::kMarkdown;
  std::string text = Pick(random, {"One", "Open it", "商品", "Tom &amp; Jo"});
  for (size_t count = random.Below(4); count > 0; --count) {
    text += random.Below(5) == 0 ? line_break : Pick(random, {" ", " ", ". ", ", ", "。 "});
    const size_t choice = depth > 2 ? 0 : random.Below(6);
    if (choice == 1) {
      text += markdown ? Pick(random, {"`a*b`", "![x](y.png)", "<!-- c -->", "`` ` ``"})
                       : Pick(random, {"<code>a&lt;b</code>", "<img src='y'/>", "<!-- c -->"});
    } else if (choice > 1 && markdown && depth < 2) {
      static const std::pair<const char*, const char*> kPairs[] = {
          {"*", "*"},     {"**", "**"},    {"_", "_"},           {"__", "__"},   {"~~", "~~"},
          {"***", "***"}, {"<u>", "</u>"}, {"[", "](/a \"t\")"}, {"[", "][ref]"}};
      const auto& [open, close] = kPairs[random.Below(depth == 0 ? 9 : 7)];
      text += open + Sentence(markup, random, line_break, depth + 1) + close;
    } else if (choice > 1 && !markdown) {
      const std::string name = Pick(random, {"b", "i", "span", "em"});
      text += '<' + name + " id='" + std::to_string(random.Below(99)) + "'>";
      text += Sentence(markup, random, line_break, depth + 1);
      text += "</" + name + '>';
    }
    if (choice < 2 || random.Below(2) == 0) text += Pick(random, {" then", " Done", " 没收到"});
  }
  return text;
}

std::string MarkdownBlock(Random& random) {
  const auto sentence = [&](const char* line_break) {
    return Sentence(Markup::kMarkdown, random, line_break);
  };
  switch (random.Below(7)) {
    case 0:
      return "## " + sentence(" ");
    case 1:
      return "> " + sentence("\n> and ");
    case 2:
      return "- " + sentence("\n  and ") + "\n  1. " + sentence("\n     and ");
    case 3:
      return "| " + sentence(" ") + " | b |\n|--|--|\n" + sentence(" ") + " | " + sentence(" ");
    case 4:
      return "<div>\n" + Sentence(Markup::kHtml, random, "\n") + "\n</div>";
    default:
      return sentence("\nand ");
  }
}

}  // namespace

const std::vector<Case>& Cases() {
  static const std::vector<Case> cases = {
      {Markup::kText,
       "\uFEFF  Hello %1$s, you have %d new {kind} items.\r\n\r\n\tSee https://a.example/x?y=1, or "
       "{{ help }} and ${home}. 50% off!\r\n42\r\nType <s1> or </target> here",
       {"%1$s", "%d", "{kind}", "https://a.example/x?y=1", "{{ help }}", "${home}", "<s1>",
        "</target>"}},
      {Markup::kHtml,
       R"(<!DOCTYPE html>
<html lang="en"><head><title>Fish &amp; chips <now></title>
<style>p > b { color: red }</style><script>if (a < b) go("Hello");</script></head>
<body><!-- top --><h1 class='big'>Our <em>new</em> menu</h1>
<p>Order <a href="/o?a=1&amp;b=2" class="Order">two <b>large</b> meals</a> today,
   and pay for one<!-- legal -->. Press <code>go()</code>&nbsp;or <img src=a.png class="A fish">.
<p>First line<br>second <i>line<br>and third</i> too
<ul><li>Salt<li>Vinegar, &copy 2020 &lt;s1&gt; us</ul>
<pre>keep
  this</pre>
<table><tr><th>Name<td>Cod, 3 &#x20AC;</table></body></html>)",
       {"<s1>"}},
      {Markup::kHtml,
       "<div translate=no>ACME <p translate='YES'>Welcome home</p> LTD</div>\r\n"
       "<p>Use <span translate=\"no\">Fry<b>Pro</b></span> with\r\n{count} pans, or "
       "<span class='x notranslate'>Wok <i translate=yes>if you like</i></span>.</p>",
       {"ACME", "LTD", "FryPro", "{count}", "Wok"}},
      {Markup::kHtml, "点击<b>保存</b>按钮。然后<a href=x>返回<i>首页</i>。再试一次</a>吧！"},
      {Markup::kHtml,
       "<p>Mis<b>nested <i>tags</b> stay</i> put</x> and <u>open<p>next</span title='a>b'> one"
       "<table>loose text<tr><td>cell</table><a href=y><div>a card</div></a><my-tag>mine</my-tag>"},
      {Markup::kXml,
       R"(<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE doc [<!ENTITY brand "ACME">]>
<doc xmlns:x="urn:x"><!-- note -->
  <title x:id="1">Setting up &brand;</title>
  <step>Click <ui>Save <key>now</key></ui><icon/> and
    wait &lt; 5 s for <ph translate="no">OK</ph>.</step>
  <step><![CDATA[Raw <b>bold</b> & more]]></step>
  <item translate="no">SKU <item translate="yes">A red hat</item></item>
  <string name="a">Hello %1$s</string><string translatable="false">KEY</string>
  <code>x = 1</code>
</doc>)",
       {"ACME", "OK", "<b>", "</b>", "SKU", "%1$s", "KEY"}},
      {Markup::kXml,
       "<?xml version='1.0' encoding='ISO-8859-1'?><a><item>Caf&#233;</item>"
       "<item><![CDATA[Tea time]]></item></a>"},
      {Markup::kXml, "选择<menu><ui>文件</ui><ui>打开</ui></menu>，然后\r\n<b>等待</b>。"},
      {Markup::kMarkdown,
       R"(# The *quick* guide #

Setext **heading**
---

A paragraph with _emphasis_, **strong *nested* words**, ***both***, ~~gone~~, `code`, a
[link](http://a.example/(x) "Title"), a [reference][ref], a [shortcut], a [collapsed][] one,
![an image](i.png), <https://b.example> and https://c.example/a_b_c too.[^note]
Escapes \*stay\* &amp; entities &copy; too,  
after a hard break\
and another.

> Quoted text that
> wraps, and is
lazy at **the
> very** end.

1. First item
   continues here
	- [x] Tabbed task with <kbd>Ctrl</kbd> and <b>bold *words*</b>
2. Second {name}

```sh
echo "keep"
```

    indented code

[ref]: /r
[shortcut]: /s
[collapsed]: /c
Words after definitions

[^note]: A footnote's text.
)",
       {"https://b.example", "https://c.example/a_b_c", "Ctrl", "{name}"}},
      {Markup::kMarkdown,
       "\uFEFFLead | in\r\nName | Use\r\n:-- | --:\r\n`a\\|b` | Either \\| or, **bold**\r\n"
       "Short\r\n\r\n> | In | quote |\r\n> |---|---|\r\n> | | Last cell |\r\n"},
      {Markup::kMarkdown,
       "<div align=center>\n  Some <b>bold</b> words\n  on two lines\n</div>\n\n"
       "<div translate=\"no\">\n\nACME *LTD* <i translate=\"yes\">but this</i>\n\n</div>\n\n"
       "> <p>Quoted\n> HTML &amp; more</p>\n\n<span>\nAlone above</span> and on\n\n"
       "Say <span translate=\"no\">Fry *Pro*</span> or <code>x</code> <!-- c --> now.\n\n"
       "> [!NOTE]\n> Mind the gap.\n",
       {"ACME LTD", "Fry Pro", "[!NOTE]"}},
      {Markup::kMarkdown,
       "这是**重要**的事。请看[文档](d.md)和`x`，\n然后*再试*。**好的。真的**吧"},
  };
  return cases;
}

std::string RandomDocument(Markup markup, Random& random) {
  std::string document;
  for (size_t count = 1 + random.Below(3); count > 0; --count) {
    if (markup == Markup::kMarkdown) {
      document += MarkdownBlock(random) + "\n\n";
    } else {
      document += "<p>" + Sentence(markup, random, "\n  ") + "</p>\n";
    }
  }
  return markup == Markup::kMarkdown ? document + "[ref]: /r\n" : document;
}

std::string RandomScraps(Random& random) {
  std::string scraps;
  for (size_t count = random.Below(24); count > 0; --count) {
    scraps +=
        random.Below(4) == 0
            ? random.Text(2)
            : Pick(random, {"<b>",      "</b>",    "<p>",      "</p>",    "<table>",   "<td>",
                            "</table>", "<a x=",   "<!--",     "-->",     "<svg>",     "<math>",
                            "<select>", "<title>", "<script>", "</body>", "</>",       "<",
                            ">",        "&amp;",   "&#",       "&nGt;",   "*",         "**",
                            "_",        "~~",      "`",        "[",       "]",         "](u)",
                            "![",       "[^1]",    "[^1]: ",   "[a]: b",  "[a]",       "\\",
                            "|",        "\n|-|\n", "\n",       "\n\n",    "\n> ",      "\n- ",
                            "\n# ",     "\n===\n", "\r",       "word",    " word ",    "%s",
                            "{a}",      "www.a.b", "a@b.c",    "<s1>",    "<![CDATA[", "]]>"});
  }
  return scraps;
}

}  // namespace xiyi::markup
