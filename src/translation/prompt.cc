#include "translation/prompt.h"

#include "base/format.h"
#include "base/text/unicode.h"
#include "translation/control_tokens.h"

namespace xiyi::translation {
namespace {

// Each term on a line. The same prompt would get the same greedy answer, so a second try says more.
std::string TermLines(const PromptParts& parts, bool chinese) {
  if (parts.terms.empty()) return {};
  std::string lines;
  for (const Term& term : parts.missed) {
    lines += chinese ? Formatted("“{}”必须译为“{}”。", term.source, term.target)
                     : Formatted("{}\"{}\" must be translated as \"{}\".", lines.empty() ? "" : " ",
                                 term.source, term.target);
  }
  if (!lines.empty()) lines += '\n';
  lines += chinese ? "参考下面的翻译：\n" : "Reference the following translations:\n";
  for (const Term& term : parts.terms) {
    lines +=
        Formatted("{} {} {}\n", term.source, chinese ? "翻译成" : "translates to", term.target);
  }
  return EscapeControlTokens(lines);
}

// Only the plain template exists in English.
std::string EarlyPrompt(const PromptParts& parts) {
  const std::string& name = parts.target.chinese_name;
  const std::string plain =
      Formatted("将以下文本翻译为{}，注意只需要输出翻译后的结果，不要额外解释：\n", name);
  const std::string terms = parts.terms.empty() ? "" : TermLines(parts, true) + '\n';
  const std::string context = parts.context.empty() ? "" : Formatted("{}\n", parts.context);
  if (parts.tagged) {
    return Formatted(
        "{}{}{}将以下<source></"
        "source>之间的文本翻译为{}，注意只需要输出翻译后的结果，不要额外解释，"
        "原文中的<sn></sn>标签表示标签内文本包含格式信息，需要在译文中相应的位置尽量保留该标签。"
        "输出格式为：<target>str</target>\n\n<source>{}</source>",
        context, context.empty() ? "" : "参考上面的信息，注意不需要翻译上文。\n", terms, name,
        parts.text);
  }
  if (!context.empty()) {
    return Formatted(
        "{}{}参考上面的信息，把下面的文本翻译成{}，注意不需要翻译上文，也不要额外解释：\n{}\n",
        context, terms, name, parts.text);
  }
  if (!terms.empty()) return Formatted("{}{}{}", terms, plain, parts.text);
  if (parts.chinese) return Formatted("{}\n{}", plain, parts.text);
  return Formatted("Translate the following segment into {}, without additional explanation.\n\n{}",
                   parts.target.english_name, parts.text);
}

std::string ChinesePrompt(const PromptParts& parts) {
  const std::string& name = parts.target.chinese_name;
  const std::string terms = TermLines(parts, true);
  const std::string_view keep_tags =
      parts.tagged ? "\n你必须在译文中保留等量的分隔符，绝对不可遗漏、转义或翻译该符号，"
                     "并注意分隔符的位置。"
                   : "";
  if (!parts.context.empty()) {
    return Formatted(
        "【背景信息】\n{}\n\n{}请结合背景信息将以下文本翻译为{}。{}\n\n【待翻译文本】\n{}",
        parts.context, terms, name, keep_tags, parts.text);
  }
  if (parts.tagged) {
    return Formatted("{}请将以下文本准确翻译为{}。{}\n\n{}", terms, name, keep_tags, parts.text);
  }
  return Formatted("{}将以下文本翻译为{}，注意只需要输出翻译后的结果，不要额外解释：\n\n{}", terms,
                   name, parts.text);
}

std::string EnglishPrompt(const PromptParts& parts) {
  const std::string& name = parts.target.english_name;
  const std::string terms = parts.terms.empty() ? "" : TermLines(parts, false) + '\n';
  const std::string_view keep_tags =
      parts.tagged ? "\nYou must retain the exact same number of delimiters in the translation. "
                     "Strictly do not omit, escape, or translate these symbols, and pay close "
                     "attention to their placement."
                   : "";
  if (!parts.context.empty()) {
    return Formatted(
        "[Background Information]\n{}\n\n{}Please translate the following text into {}, taking the "
        "provided background information into consideration.{}\n\n[Source Text]\n{}",
        parts.context, terms, name, keep_tags, parts.text);
  }
  if (parts.tagged) {
    return Formatted("{}Please accurately translate the following text into {}.{}\n\n{}", terms,
                     name, keep_tags, parts.text);
  }
  return Formatted(
      "{}Translate the following text into {}. Note that you {} output the translated result "
      "without any additional explanation:\n\n{}",
      terms, name, terms.empty() ? "should only" : "must ONLY", parts.text);
}

std::string InsistingLine(const PromptParts& parts) {
  if (!parts.insists) return {};
  if (parts.chinese) {
    return Formatted("译文必须完整，全部使用{}，不要照抄原文，也不要重复。{}\n",
                     parts.target.chinese_name, parts.wide_dollars ? "美元符号一律写作“＄”。" : "");
  }
  return Formatted(
      "The translation must be complete and wholly in {}. Do not copy the source or repeat "
      "yourself.{}\n",
      parts.target.english_name, parts.wide_dollars ? " Write each dollar sign as ＄." : "");
}

size_t Count(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace

std::string Prompt(const PromptParts& parts) {
  std::string text = EscapeControlTokens(parts.text);
  for (size_t at = 0; parts.wide_dollars && (at = text.find('$', at)) != text.npos;) {
    text.replace(at, 1, kWideDollar);
  }
  const std::string context = EscapeControlTokens(parts.context);
  PromptParts escaped = parts;
  escaped.text = text;
  escaped.context = context;
  if (parts.generation == Generation::k1p5) return InsistingLine(parts) + EarlyPrompt(escaped);
  return InsistingLine(parts) + (parts.chinese ? ChinesePrompt(escaped) : EnglishPrompt(escaped));
}

std::string_view Unwrapped(std::string_view answer, std::string_view text) {
  const auto is_added = [&](std::string_view tag) { return Count(answer, tag) > Count(text, tag); };
  for (const auto& [open, close] :
       {std::pair<std::string_view, std::string_view>{"<target>", "</target>"},
        {"<source>", "</source>"}}) {
    const std::string_view trimmed = text::Trim(answer);
    const bool opens = trimmed.starts_with(open) && is_added(open);
    if (opens) answer = trimmed.substr(open.size());
    // What follows a whole wrapper is the model's comment.
    if ((opens || trimmed.ends_with(close)) && is_added(close)) {
      answer = answer.substr(0, answer.rfind(close));
    }
  }
  return answer;
}

}  // namespace xiyi::translation
