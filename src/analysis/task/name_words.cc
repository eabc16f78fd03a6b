#include "analysis/task/name_words.h"

#include <pthread.h>
#include <unicode/ubrk.h>

#include <algorithm>
#include <mutex>
#include <string>

#include "analysis/identifiers/characters.h"
#include "base/error.h"

namespace xiyi::task {
namespace {

using analysis::identifiers::Among;
using analysis::identifiers::IsAlphanumeric;
using analysis::identifiers::IsHan;

// Words of grammar and of instruction. A name that holds one is left to the tagger, so a word too
// many here only costs time.
constexpr std::u32string_view kFunctionWords =
    U"|和|与|及|或|跟|并|且|以及|及其|或者|还是|还有|然后|同时|另外|但|但是|否则|如|如果|比如|例如"
    U"|再|就|都|也|还|又|才|只|仅|先|最|很|不|别|没|没有|不要|不用|要|需|需要|可|可以|能|会|是|有|"
    U"为"
    U"|是否|有无|把|将|被|给|对|从|在|到|至|向|用|按|以|于|属于|根据|中|里|里面|时|来|去"
    U"|出来|一下|即可|就行|请|帮|帮忙|麻烦|辛苦|拜托|尽快|等|等等|之类|所有|全部|其|其中|其余|该|"
    U"它|他|她"
    U"|谁|什么|怎么|如何|多少|多|个|类|种|档|级|项|条|份|层|分|一|二|三|四|五|六|七|八|九|十|一类|"
    U"一级|二级"
    U"|三级|三类|三种|包括|包含|分别|对应|相关|具体|以下|如下|下面|以上|上述|信息|内容|字段|实体|"
    U"关键"
    U"|重点|要点|主要|重要|输出|返回|格式|表格|选|标签|标记|提取|抽取|找出|列出|判断|分类|归类|"
    U"分为|分成"
    U"|提到|多选|单选|依据|标准|规则|生成|总结|翻译|统计|summarize|summarise|translate|explain|why"
    U"|a|an|the|and|or|but|of|for|from|to|in|into|on|at|by|with|as|if|is|are|be|each|every|all|any"
    U"|it|its|their|they|them|this|that|these|i|me|we|you|not|no|only|also|then|such|like|etc"
    U"|what|which|who|whether|please|pls|thanks|thx|asap|json|key|info|information|details|entities"
    U"|mentioned|extract|classify|";

// `previous` is empty at a name's start.
bool IsFunctionWord(std::u32string_view word, std::u32string_view previous) {
  // The dictionary lacks many words such as 售后 and 线上, and gives them as two.
  if (word.size() == 1 && Among(word.front(), U"上下内前后")) return previous.size() != 1;
  if (kFunctionWords.find(U'|' + std::u32string(word) + U'|') != word.npos) return true;
  // The dictionary joins these to their neighbours, as in 这个, 好了 and 他的.
  return word.find_first_of(U"了吗呢吧啦呀啊哦哈嘛我你您咱谢") != word.npos ||
         Among(word.front(),
               previous.empty() ? U"的这那哪每各几某两" : U"的这那哪每各几某两和与及或") ||
         Among(word.back(), U"的个些");
}

// Never freed, so that it outlives every thread. A fork waits for it, so a child finds it free.
std::mutex& BreaksMutex() {
  static std::mutex* const mutex = new std::mutex;
  const auto unlock = [] { mutex->unlock(); };
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex->lock(); }, unlock, unlock);
  return *mutex;
}

// Where the words end. One iterator serves all threads, since opening another takes far longer.
std::vector<size_t> WordEnds(const std::u16string& run) {
  const std::scoped_lock lock(BreaksMutex());
  UErrorCode status = U_ZERO_ERROR;
  static UBreakIterator* const breaks = ubrk_open(UBRK_WORD, "zh", nullptr, 0, &status);
  if (breaks == nullptr) Fail(ErrorCode::kInternal, "ICU has no word breaks");
  ubrk_setText(breaks, run.data(), static_cast<int32_t>(run.size()), &status);
  std::vector<size_t> ends;
  for (int32_t end = ubrk_next(breaks); end != UBRK_DONE; end = ubrk_next(breaks)) {
    ends.push_back(end);
  }
  return ends;
}

}  // namespace

std::vector<size_t> NameWords(std::u32string_view codes) {
  constexpr size_t kLongestRun = 64;
  const auto latin = [&](size_t at) { return at < codes.size() && IsAlphanumeric(codes[at]); };
  std::u16string run;
  for (size_t at = 0; at < std::min(codes.size(), kLongestRun); ++at) {
    const bool joins = Among(codes[at], U" _") && latin(at - 1) && latin(at + 1);
    if (!IsHan(codes[at]) && !latin(at) && !joins) break;
    run += static_cast<char16_t>(codes[at]);
  }
  std::vector<size_t> ends;
  std::u32string_view previous;
  size_t begin = 0;
  for (const size_t end : WordEnds(run)) {
    const std::u32string_view word = codes.substr(begin, end - begin);
    if (IsFunctionWord(word, previous)) break;
    if (word != U" ") ends.push_back(end);
    previous = word;
    begin = end;
  }
  return ends;
}

}  // namespace xiyi::task
