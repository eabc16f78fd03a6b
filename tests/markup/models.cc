#include "markup/models.h"

#include <utf8proc.h>

#include <utility>
#include <vector>

namespace xiyi::markup {
namespace {

using testing::Random;
using Parts = std::vector<std::string>;

// Tags, and the text between them.
Parts PartsOf(const std::string& passage) {
  Parts parts;
  for (size_t at = 0; at < passage.size();) {
    const size_t digits = at + (passage.compare(at, 2, "</") == 0 ? 3 : 2);
    const size_t after = passage.find_first_not_of("0123456789/", digits);
    const bool tag = passage[at] == '<' && after != passage.npos && passage[after] == '>' &&
                     passage[digits - 1] == 's' && passage[digits] >= '1' && passage[digits] <= '9';
    const size_t end = tag ? after + 1 : passage.find('<', at + 1);
    parts.push_back((tag ? "" : " ") + passage.substr(at, end - at));
    at = end;
  }
  return parts;
}

std::string Words(Random& random, bool kana) {
  std::string words;
  for (size_t count = 1 + random.Below(4); count > 0; --count) {
    if (random.Below(3) == 0) {
      words += Pick(random, {"*",  "**",  "_",   "__", "`",   "[",  "]",  "(",   ")",  "<",  ">",
                             "&",  "&#",  "|",   "\\", "# ",  "- ", "+ ", "1. ", "=",  "~~", "!",
                             ":",  "]]>", "-->", "“",  "”",   "。", "：", ". ",  " ",  "  ", "€",
                             "\"", "2) ", "---", "<!", "```", " #", "\t", "{{",  "{%", "$",  "<%"});
    }
    words += kana ? Pick(random, {"あ", "いう", "えおか"}) : Pick(random, {"д", "жз", "йлф"});
    if (!kana && random.Below(4) != 0) words += ' ';
  }
  if (random.Below(3) == 0) words += Pick(random, {"。", ".", "”", "*", "!", "\\", "]", ":", " #"});
  return words;
}

// Up to the end tag that is not its own.
Parts Rewrite(const Parts& parts, size_t& at, Random& random, bool kana) {
  std::vector<Parts> siblings;
  bool has_words = false;
  while (at < parts.size() && !parts[at].starts_with("</")) {
    const std::string& part = parts[at++];
    Parts& sibling = siblings.emplace_back();
    if (part[0] == ' ') {
      has_words = true;
      sibling = {Words(random, kana)};
    } else if (part.ends_with("/>")) {
      sibling = {part};
    } else {
      sibling = Rewrite(parts, at, random, kana);
      sibling.insert(sibling.begin(), part);
      sibling.push_back(parts[at++]);
    }
  }
  for (size_t i = 1; has_words && random.Below(2) == 0 && i < siblings.size(); ++i) {
    std::swap(siblings[i], siblings[random.Below(i)]);
  }
  Parts all;
  for (const Parts& sibling : siblings) all.insert(all.end(), sibling.begin(), sibling.end());
  return all;
}

Parts Rewrite(const std::string& passage, Random& random) {
  size_t at = 0;
  return Rewrite(PartsOf(passage), at, random, random.Below(2) == 0);
}

std::string Joined(const Parts& parts) {
  std::string joined;
  for (const std::string& part : parts) joined += part;
  return joined;
}

std::string Letters(std::string_view text, bool models) {
  std::string letters;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    const char32_t code = character.code;
    const bool own = (code >= U'а' && code <= U'я') || (code >= U'あ' && code <= U'ん');
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
    if (own == models && category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) {
      letters += text.substr(at, character.size);
    }
    at += character.size;
  }
  return letters;
}

}  // namespace

std::string Echo(const std::string& passage) { return passage; }

Model Careful(Random& random) {
  return [&random](const std::string& passage) { return Joined(Rewrite(passage, random)); };
}

Model Careless(Random& random) {
  return [&random](const std::string& passage) {
    Parts parts = {""};
    const auto insert = [&](const std::string& part) { parts[random.Below(parts.size())] += part; };
    const bool drops_all = random.Below(6) == 0;
    Parts moved;
    for (const std::string& part : Rewrite(passage, random)) {
      const bool tag = part.starts_with("<s") || part.starts_with("</s");
      const size_t fate = !tag ? 5 : drops_all ? 0 : random.Below(7);
      if (fate == 1 || fate == 2) moved.push_back(part);
      if (fate > 1) parts.push_back(part);
    }
    for (const std::string& part : moved) insert(part);
    for (size_t count = random.Below(4); count > 0; --count) {
      insert(Pick(random, {"<s1>", "</s2>", "<s3/>", "<s99>", "</s0>", "<1>", "</ S1>", "</target>",
                           "\n", "\n\n", "\r\n    ", "\x01", "\xFF"}));
    }
    return Joined(parts);
  };
}

std::string ModelLetters(std::string_view text) { return Letters(text, true); }
std::string OtherLetters(std::string_view text) { return Letters(text, false); }

Outcome Translated(std::string_view source, Markup markup, const Model& model, size_t most_bytes) {
  const Document document(source, markup,
                          [=](std::string_view text) { return text.size() <= most_bytes; });
  Outcome outcome;
  Document::Writer writer(document, outcome.text);
  for (const Passage& passage : document.passages()) {
    const std::string answer = model(passage.text);
    outcome.answers += answer + '\n';
    outcome.mended += writer.Add(answer).mended;
  }
  return outcome;
}

}  // namespace xiyi::markup
