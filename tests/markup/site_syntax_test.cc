// The Markdown of site generators: what the model is asked, and what is made of its answers.
#include <gtest/gtest.h>

#include <algorithm>

#include "markup/models.h"
#include "xiyi/error.h"

namespace xiyi::markup::site_syntax {
namespace {

struct Question {
  std::string_view source;
  std::string_view passages;  // With | between them.
  Markup markup = Markup::kMarkdown;
};

std::string Asked(std::string_view source, Markup markup) {
  std::string asked;
  const auto record = [&](const std::string& passage) {
    asked.append(asked.empty() ? "" : "|").append(passage);
    return passage;
  };
  EXPECT_EQ(Translated(source, markup, record).text, source);
  return asked;
}

std::string WithCrlf(std::string_view source) {
  std::string crlf;
  for (const char byte : source) crlf.append(byte == '\n' ? "\r" : "").push_back(byte);
  return crlf;
}

constexpr Question kQuestions[] = {
    // Python-Markdown's blocks.
    {"!!! note \"A *b*\"\n    One\n\n    ??? tip\n\n        Two\n\n            code\nEnd",
     "A <s1>b</s1>|One|Two|End"},
    {"- Item\n\n    === \"Tab\"\n\n        Body\n\n> !!! note\n>\n>     Quoted",
     "Item|Tab|Body|Quoted"},
    {"Text\n\n    !!! note \"Code\"\n\n        {{< figure alt=\"Code\" >}}", "Text"},
    {"```\n!!! note \"Code\"\n```\nText\n        ```\n        code\n\n        ```", "Text"},
    {"/// tab | Title\n    new: true\nBody\n///\n/// html | div\nMore\n///", "Title|Body|More"},
    {"One\nTwo\n:   Meaning\n\n    More\n: Other", "One|Two|Meaning|More|Other"},
    {"Said[^a] so\n[^a]: Note\n\n    More\n\n[^unused]:\n    Also", "Said<s1/> so|Note|More|Also"},
    {"  1. One\n\n    Two\n- Three\n        - Four", "One|Two|Three|Four"},
    {"The HTML5 or HTML page\n\n*[HTML]: Some language", "The HTML5 or <s1/> page|Some language"},
    {"> - [x] Done\n\n> [!tip]- Title\n> Body\n\n#Tight\nText", "Done|Title|Body|Tight|Text"},
    {"[TOC]\n--8<-- \"a.md\"\n--8<--\nb.md\n--8<--\n{!c.md!}\n{* ../d.py hl[1] *}\nText", "Text"},
    {"::: a.b\n    handler: python\nText\n::: tip Title {open}\nBody\n:::", "Text|Title|Body"},
    {"<div markdown>\n*One* [a](b)\n</div>\n**Two** `c`",
     "<s1>One</s1> <s2>a</s2>|<s1>Two</s1> <s2/>"},
    {"| One | Two |\n| Three | Four |", "One|Two|Three|Four"},
    {"Text\n[a]: /b \"Title\"\n[//]: # (Comment)", "Text|Title"},
    {"a) One\nb) Two\niv. Three", "One|Two|Three"},
    {"!!! 提示\n    One\n/// tip | ## Two\n///", "One|Two"},
    {"//// html | pre.a\nNo\n///\n\nNo\n////\nOne", "One"},
    {"- See [the page]\n  [b] or [c]\n  [b]\n\n[B]: /d\n[c]: /e",
     "See <s1>the page</s1> or <s2>c</s2> <s3>b</s3>"},
    // Within a line.
    {"It is^[so](a)^ here", "It is<s1><s2>so</s2></s1> here"},
    {"At <A_VERSION> now", "At <s1/> now"},
    {"H~2~O for 1~2 or 3~4 days", "H<s1/>O for 1~2 or 3~4 days"},
    {"Go [here](a){ .b } or *there*{: #c} now {: .d }", "Go <s1>here</s1> or <s2>there</s2> now"},
    {"Press ++ctrl+c++ :tada::+1: at 10:30:00 in C++", "Press <s1/> <s2/><s3/> at 10:30:00 in C++"},
    {"A ==b== ^^c^^ {++d++} x^2^ if a==b", "A <s1>b</s1> <s2>c</s2> <s3>d</s3> x<s4/> if a==b"},
    {"See [it][a.__b__], [a.B][] or x[0][1]", "See <s1>it</s1>, <s2/> or x[0][1]"},
    {"See ![A plan](a.png 'Big') and ![b.png](b.png)", "A plan|Big|See <s1/> and <s2/>"},
    {"A <b translate=no>![Kept](a)</b> b", "A <s1/> b"},
    {"**注意：**请先**断电**。**`a`**和", "<s1>注意：</s1>请先<s2>断电</s2>。<s3><s4/></s3>和"},
    {"**Note:**this", "<s1>Note:</s1>this"},
    {R"(A \(x\), \\(y_1\\), \[z^2\], $n$th, $`w`$, $\text{和}$ \(see below\) \[sic\])",
     "A <s1/>, <s2/>, <s3/>, <s4/>th, <s5/>, <s6/> (see below) [sic]"},
    {"One\n\\begin{align*}\na\n\nb\n\\end{align*}\nTwo\n$$\nc\n\nd\n$$", "One|Two"},
    // Hugo and Jekyll.
    {"A {{< highlight go >}}b{{< /highlight >}} {{% tip %}}c{{% /tip %}}", "A <s1/> <s2>c</s2>"},
    {"{{< tab \"Linux\" >}}\nRun\n{{< /tab >}}\n{{< tab lang=\"go\" >}}\nf()\n{{< /tab >}}",
     "Linux|Run"},
    {"{{< figure src=\"a b\"\n\n alt=\"A \\\"b\\\"\" >}}", "A \"b\""},
    {"{%- comment -%}\nNo\n\nNo\n{%- endcomment -%}\n{% include a.html title='Yes' %}", "Yes"},
    {"{{< my-code >}}\nf()\n{{< /my-code >}}\n{{< a caption=`One \"b\"` >}}", "One \"b\""},
    {"{{< code >}}\nf()\n{{</ code >}}\nOne\n{{<code>}}\ng()\n{{< / code>}}", "One"},
    {"{%  comment  %}\nNo\n{%  endcomment-%}\n{% if lang==\"a\" %}\nYes\n{% endif %}", "Yes"},
    {"{{< admonition tip \"One\" >}}\n{{< notice \"tip\" >}}\n{{< rawhtml >}}\n<p>Two</p>\n{{< "
     "/rawhtml >}}",
     "One|Two"},
    {"A <a href=\"{{ \"/b\" | c }}\" {% if d %}class=\"e\"{% endif %}>f</a>", "A <s1>f</s1>"},
    {"A <img src=\"{{< ref \"b\" >}}\" alt='One'>", "One|A <s1/>"},
    {"<p>{% if a %}One{% else %}Two {{ b }}{% endif %}</p>", "One|Two <s1/>"},
    {"One|Two\n:--|:-:|--:\nThree|Four\nFive|Six\n\nA | b", "One|Two|Three|Four|Five|Six|A | b"},
    // Templates in HTML.
    {"{{ with .A }}One {{ .end }} {{ endpoint }}{{ else }}Two{{- end }}{{#b}}Three{{/b}}",
     "One <s1/> <s2/>|Two|Three", Markup::kHtml},
    {"<?php if($a): ?>One <?php echo $b ?><?php endif; ?>Two<% c.each do |d| %>Three<% end %>",
     "One <s1/>|Two|Three", Markup::kHtml},
    {"{% comment %}No{% endcomment %}\n{% highlight c %}\nf(a<b);\n{% endhighlight %}One", "One",
     Markup::kHtml},
    // MDX and Vue.
    {"<a style={{b: 1}} title=\"One\">Two</a> {1 + c}", "One|<s1>Two</s1> <s2/>"},
    {"import taxes are high\n\nimport A from 'a'\n\n<A>\n\n    One {b}\n\n</A>",
     "import taxes are high|One <s1/>"},
    {"<Tabs>\n  <Tab>\n\n    One\n\n  </Tab>\n</Tabs>\n\n    code", "One"},
    {"<Badge :a=\"b > c\" @d='e' /> One\n\n<script setup>\nf()\n\ng()\n</script>", "<s1/> One"},
    {"export const a = {\n\n  b: '}',\n}\n\n    One {/* no */}", "One", Markup::kMdx},
    {"<A b={<i>it's</i>} {...c}>One</A>\n<A>Two <B>b</B></A>", "One|Two <s1>b</s1>", Markup::kMdx},
    {"<Note>One\n\nTwo</Note> <kbd>c</kbd> <p>Three</p>", "One|Two|Three", Markup::kMdx},
};

TEST(SiteSyntax, ShowsTheModelOnlyProse) {
  for (const auto& [source, passages, markup] : kQuestions) {
    EXPECT_EQ(Asked(source, markup), passages) << source;
    EXPECT_EQ(Asked(WithCrlf(source), markup), passages) << source;
  }
}

struct Reply {
  std::string_view source;
  std::string answer;  // To every passage.
  std::string_view written;
};

TEST(SiteSyntax, EscapesOnlyWhatTheModelAdded) {
  const Reply replies[] = {
      {"a * b [c] ~d | e < f {g h} C:\\i $j", "A * B [C] ~D | E < F {G H} C:\\I $J",
       "A * B [C] ~D | E < F {G H} C:\\I $J"},
      {"Wait ~5 s [or more]", "[或更久]等~5秒", "[或更久]等~5秒"},
      {"a * b * c", "A *B* C", "A \\*B\\* C"},
      {"a \\* b * c", "A * B * C", "A \\* B * C"},
      {"填<名字>吧", "Type <name> in", "Type &lt;name> in"},
      {"[Note]: see this one", "[注意]: 看这个", "[注意]&#58; 看这个"},
      {"a", "x ==y== :z: ^w^ ++k++ (v) {u}",
       "x &#61;&#61;y&#61;&#61; &#58;z: &#94;w&#94; \\++k++ (v) &#123;u}"},
      {"From $5 to $6", "从$5到$6", "从$5到&#36;6"},
      {"a", "import duties", "&#105;mport duties"},
      {"<div>\na & b > c\n</div>", "A & B > C {", "<div>\nA & B > C &#123;\n</div>"},
      {"a https://b.example; c", "X <s1/>; Y", "X https://b.example; Y"},
      {"a **_`b`_** c", "X <s1><s2><s3/></s2></s1> Y", "X **_`b`_** Y"},
      {"a ==b== c", "这<s1>很</s1>好", "这 ==很== 好"},
      {"a [b](c){ .d } e", "<s1>X</s1> Y", "[X](c){ .d } Y"},
      {"![a]\n\n[a]: b", "x]", "![x&#93;][a]\n\n[a]: b"},
      {"[1](a \"b\")", "x \"y\" \\", "[1](a \"x &#34;y&#34; &#92;\")"},
      {"{{< a title=\"b\" >}}", "x \"y\" >}}", "{{< a title=\"x “y” >｝｝\" >}}"},
      {":::tip[a]\n:::", "x] y", ":::tip[x&#93; y]\n:::"},
      {"{% if a %}b{% else %}c{% endif %} d", "X <s1>Y<s2/>Z</s1>",
       "X {% if a %}Y{% else %}Z{% endif %}"},
  };
  for (const auto& [source, answer, written] : replies) {
    const auto model = [&](const std::string&) { return answer; };
    EXPECT_EQ(Translated(source, Markup::kMarkdown, model).text, written);
  }
}

TEST(SiteSyntax, SurvivesDamage) {
  testing::Random random(7);
  const auto lines = [](const std::string& text) { return std::ranges::count(text, '\n'); };
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    std::string source;
    for (size_t count = 1 + random.Below(4); count > 0; --count) {
      const std::string part(kQuestions[random.Below(std::size(kQuestions))].source);
      source += random.Below(2) == 0 ? part : random.Damage(part, part.size());
      source += Pick(random, {"\n", "\n\n", " ", "\n> ", "\n- ", "\n    ", "\r"});
    }
    SCOPED_TRACE(::testing::PrintToString(source));
    const Markup markup = round % 3 == 0 ? Markup::kMdx : Markup::kMarkdown;
    Asked(source, markup);
    const std::string out = Translated(source, markup, Careless(random), 20 + round % 80).text;
    EXPECT_EQ(lines(out), lines(source));
    Asked(out, markup);
  }
}

TEST(SiteSyntax, RefusesBracesThatWouldTakeQuadraticTime) {
  std::string source;
  for (int i = 0; i < 400; ++i) source += "{ ";
  source.append(100'000, ' ');
  EXPECT_THROW(Asked(source, Markup::kMdx), Error);
}

}  // namespace
}  // namespace xiyi::markup::site_syntax
