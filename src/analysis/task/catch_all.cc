#include "analysis/task/catch_all.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <memory>
#include <new>
#include <ranges>

#include "analysis/task/fold.h"
#include "analysis/task/limits.h"

// Stored schemas and lists of classes depend on these wordings, so change none of them.
namespace xiyi::task {
namespace {

constexpr const char* kCatchAllNames =
    "^((其他|其它|其余)的?(类别?|类型|分类|问题|情况|内容|事项|事宜|意图|主题|话题|原因|项)?"
    "|(以上|上述|前面)?(选项|类别)?[都均皆全]不(是|属于|符合|适用|对)"
    "|(以上|上述)[都均皆全]?[非无]|不属于(以上|上述).{0,6}|非(以上|上述).{0,4}"
    "|无法(分类|归类|判断|确定)|未分类|未知|杂项"
    "|others?( (issues?|topics?|categor(y|ies)|types?|reasons?|questions?))?"
    "|none( of (the above|these|them))?|neither|(anything|everything|something) else|misc\\.?"
    "|miscellaneous|unknown|uncategori[sz]ed|unclassified|n/a|not applicable)$";

// A description that says when no other class fits.
constexpr const char* kNothingFits =
    "^(如果|若|(and |but )?(if |when |for ))?("
    "([和跟与]?(以上|上述|上面|前面|这些|这?[0-9一二两三四五六七八九十几]{1,3}[个类种者]){1,2})?"
    "(选项|类别)?[都均皆全](不(是|属于|符合|适用|匹配|合适|相关|沾边)|对不上|没有|无关)"
    "|(不属于|不符合)(以上|上述|任何|这)[^、,的则就时]{0,6}"
    "|(其他|其它|其余|剩下|剩余|别)(的|情况)"
    "|(none|neither|nothing)( of (these|them|those|the above)| else)?"
    "( (appl(y|ies)|fits?|match(es)?))?"
    "|(it|they) (fits?|match(es)?|is|are) (none|neither)( of (these|them|those|the above))?"
    "|no \\w{1,20} (applies|fits|matches)"
    "|it (doesn't|does not) (fit|match)( any( of (these|them))?)?|(any|every)thing else|the rest"
    "|(实在)?(((文本|文字|文章|文档|文件|原文|正文|全文|句子|段落|内容|材料|资料|输入|消息|对话"
    "|评论|留言|邮件|记录|话|文|句)(当中|之中|里面|里边|里头|中|里)?|里面)?"
    "(没有?|未)(明确)?(提[到及]|[说写讲提](清楚?|明白?)?"
    "|[注标]明)"
    "|(识别|确定|区分|归类)不(出来?|了)|[看听认分判辨说拿吃搞]{1,2}[断别辨]?不(出来?|清楚?|准|了)"
    "|(无法|不能|难以|不好|没法)(判断|判定|确定|区分|分辨|识别|归类|分类)"
    "|不确定|不清楚|不明确|信息不[足够全])"
    "|((you're|you are|it's|it is) )?(unsure|not sure|uncertain|unclear|in doubt)"
    "|(you )?(can't|cannot) (tell|decide)"
    "|(it|the (text|document|passage|sentence|paragraph|article|message|input|content|conversation"
    "|transcript|review|comment|email|post|note|file|line)s?) (doesn't|does not) say"
    "|(it's |it is )?not (stated|specified|clear)"
    ")(的话|的|时)?(选|用)?$";

// Somewhere in the description of a class with a catch-all's name.
constexpr const char* kAnythingElse =
    "以上|上述|前面|不属于|不符合|都不|均不|其余|剩下|无法|不能|不确定|兜底|^其[他它].{0,2}$"
    "|(?<!\\w|[a-z]-)(none|else|the rest|above|not "
    "(fit|match|covered|apply)|otherwise|fallback|catch-all"
    "|unsure)(?!\\w|-[a-z])";

template <const char* const& kPattern>
bool Says(std::string_view written) {
  // Never freed, so that it outlives any thread still at work when the process exits.
  static const pcre2_code* const code = [] {
    int error = 0;
    size_t offset = 0;
    return pcre2_compile(reinterpret_cast<PCRE2_SPTR>(kPattern), PCRE2_ZERO_TERMINATED,
                         PCRE2_UTF | PCRE2_NO_AUTO_CAPTURE, &error, &offset, nullptr);
  }();
  if (written.empty() || written.size() > kMaxLabelBytes) return false;
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (code == nullptr || data == nullptr) throw std::bad_alloc();
  const std::string key = FoldedKey(written);
  return pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(key.data()), key.size(), 0, 0, data.get(),
                     nullptr) >= 0;
}

bool IsCatchAll(const Label& label) {
  if (!label.children.empty()) return false;
  if (IsCatchAllName(label.description) || Says<kNothingFits>(label.description)) return true;
  return IsCatchAllName(label.name) &&
         (label.description.empty() || Says<kAnythingElse>(label.description));
}

}  // namespace

bool IsCatchAllName(std::string_view name) { return Says<kCatchAllNames>(name); }

void MarkCatchAll(std::vector<Label>& siblings) {
  if (siblings.size() < 2 || std::ranges::any_of(siblings, &Label::catch_all)) return;
  const auto backwards = std::views::reverse(siblings);
  const auto last = std::ranges::find_if(backwards, IsCatchAll);
  if (last != backwards.end()) last->catch_all = true;
}

}  // namespace xiyi::task
