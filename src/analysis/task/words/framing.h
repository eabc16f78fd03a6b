#pragma once

#include "analysis/task/pattern.h"

// Punctuation, and the words around any task.
namespace xiyi::task::words {

inline const Pattern kLineBreak{R"(\n[\x01\x02]?)"};
inline const Pattern kStop{"[;!?]"};
inline const Pattern kComma{","};
// Not that of 10:30 or http://.
inline const Pattern kColon{R"((?<!\d):(?!//)|:(?![\d/]))"};
inline const Pattern kDash{"{dash}|=(?!>)"};
inline const Pattern kBracket{R"(\()"};
inline const Pattern kFinalBrackets{R"(\([( ]{0,8}$)"};
inline const Pattern kAnyComma{"[,、]"};
inline const Pattern kDigits{R"(\d{1,2})"};
inline const Pattern kWord{"[^ ]{1,100}"};
inline const Pattern kCharacter{"\\w{1,100}|[^ ]"};
inline const Pattern kWordCharacter{R"(\w[\w-]{0,200}|"|\pL)"};
inline const Pattern kListComma{"、"};
inline const Pattern kAnyBreak{R"([,;!?:]|\n[\x01\x02]?)"};
// Separators only in a list that has no others.
inline const Pattern kWeakSeparator{R"([/|+]|(?<=[^\x00-\x7f]|\() (?=[^\x00-\x7f]))"};

// Words that may stand before the verb.
inline const Pattern kLeadIn{
    "第{count}步|其次|重点|请问|请|烦请|麻烦|劳驾|帮忙|帮我们?|帮|给我|替我|为我|[你您]的任务是|"
    "任务是|目标是|[你您]|我们|我|能不能|能否|可不可以|可以|能|需要|想要|希望|想|要求|要|首先|先|"
    "再|然后|接着|最后|并且|并|同时|另外|此外|以及|还|也|只需|只|仅|分别|逐一|依次|自动|准确地?|"
    "精确地?|仔细|快速|尽量|试着|please|kindly|(can|could|would|will) you|"
    "(i|we)('d| would)? (need|want|like)( you)? to|your (task|job|goal) is to|"
    "you (should|must|need to|will)|help me( to)?|try to|let's|first|then|next|finally|also|and|"
    "now|just|only|carefully|automatically"};

// A clause that sets the scene.
inline const Pattern kContext{
    "(请|麻烦|帮我|帮忙){0,2}{look}(一?下)?(这|该|{following})[^、的中里是]{1,10}$|"
    "(现在?|我们?(这边|这里|手上)?)?有一[批些份段堆]|请?[你您]?(作为|扮演)|请?看(一?下|看)|"
    "as an?(?= )|[你您](是|好|将)|假设|作为一|(这|下面|以下)是一|输入(的?{text})?[是为]|"
    "the input is|给定|给你|现有一|我有|我会|我将|"
    "请?(先|仔细)?(阅读|读|根据|基于|依据|结合|针对(?![每各])|对于(?![每各]))|you are|you're|"
    "you will|you'll|act as|(this|here|below) is|given|read|based on|look at|according to|i have|"
    "we have|i will|i'll|hi$|hello$|hey$"};

// Makes a sentence of what could be a name, unless it is in a relative clause.
inline const Pattern kPredicate{
    "(是(?!否)|都|很|不[要用会能是太一]|可能(?!性)|可以|应该|需要|会有|有些|有时)"
    "(?![^、]{0,12}的[^、]{1,6}$)|了$|"
    "(?<!that |which |who )(is|are|was|were|will|may|might|can|do|does)"};

// How to present the answer, which is not the task's to say.
inline const Pattern kFormat{
    "([以用按]照?|(整理|汇总)成){format}(格式|形式|方式)?|并且?(给出|附上|注明|{answer})置信度|"
    "((?<=输出|返回|整理|保存|转换)[为成]?|[,!]生成){format}(格式|形式|结果)?|"
    "(as|in|into) (an? |the )?(valid )?(json|csv|yaml|table|list|bullet points)"
    "( (format|form|object|array|list))?(?! or| of|, \\w{1,9},? or)|"
    "(?<=return |output )(only )?(an? |valid )?json( (object|array))?( only| with)?"};
// What is left of such a request at the end of a clause.
inline const Pattern kBareOutput{
    "(^|并且?|然后|最后)请?只?([把将]?结果)?请? {0,40}(进行)?"
    "(输出|返回|给出|呈现|展示|显示|列出|整理)? {0,40}(结果|给我|即可)?|"
    "(^|and |then )(please )?(return|output|respond|reply|answer|format|give|present|put)( me)?"
    "( (it|them|everything|the (results?|answers?|output)))?"};

// The beginning of a clause that names no label.
inline const Pattern kAside{
    "(如果|若|如)有(的话)?$|有的话$|if so$|谢谢.{0,2}$|多谢.{0,2}$|辛苦了$|thank you.{0,12}$|好吗$|"
    "可以吗$|please$|(如果|假如|如|若)[^、]{0,12}"
    "(没有|不存在|找不到|未|缺失|无)[^、为到入]{0,8}$|"
    "[^、]{0,16}(留空|置空|为空|空着|"
    "(返回|输出|填写?|写)(空(?=$|[值字列数对白即就])|null|none|无$|n/a|\")|"
    "就?不用[填写管])[^、或/]{0,8}$|"
    "(没有|找不到|未提及|未提到|缺失)(的?(话|字段)?[则就时].{0,3}|的(话|字段)?)"
    "(跳过|忽略|省略|不.{1,3})$|"
    "(没有|找不到)的话$|则?(跳过|忽略|省略)(即可)?$|"
    "请?(不要|不用|无需|不需要|不必|别|勿|禁止)(做|给出?|进行)?(任何)?"
    "(解释|说明|输出|返回|添加|编造|改写|修改|重复|遗漏|漏|多余|额外|其他|废话)|"
    "请?[只仅]需?要?(输出|返回|给出|回答|回复)(一个)?(结果|答案|类别|标签|分类|类名|原文).{0,3}$|"
    "并?(给出|输出|返回|附上|说明)(理由|置信度|概率|判断依据)$|"
    "(if|when|where) .{0,40}(missing|absent|not (found|present|mentioned|available|stated|given)|"
    "none( is| are)?( found| present)?|nothing( is)?( found)?|no \\w{1,20}( found)?|any)$|"
    "(and |just |otherwise )?(leave|use|return|output|put|write|skip|omit) .{0,30}"
    "(blank|empty|null|n/a|missing)|(skip|omit) it$|"
    "(do not|don't|never) (explain|add|invent|make|output|return|guess|paraphrase|repeat)|"
    "(no|without) (explanations?|commentary|extra|other text)|"
    "(and )?(briefly )?(explain|justify) (why|your)|nothing else$|"
    "(only )?(return|output|give|(answer|reply|respond) with) (only |just )?the "
    "(label|category|class|answer|result)s?( name)?( only)?$"};
// These are asides only as a sentence of their own; in a list they could be classes.
inline const Pattern kAsideSentence{"thanks.{0,12}|感谢.{0,4}|任务|task|instructions?"};
// A bracket that titles a part of the description, as in 【任务】.
inline const Pattern kSectionTitle{"任务|指令|目标|{field}|{class}|task|instructions?"};
// What follows one of these and a colon is advice.
inline const Pattern kAdviceHeading{
    "请?注意|注|要求|说明|规则|提示|示例|例子|(输出|返回)(格式|要求|示例)|notes?|rules|"
    "requirements|examples?|(output )?format"};

// "输出：JSON".
inline const Pattern kOutputLine{"(输出|返回|output|return): ?{format}(格式| format)?"};

// Jobs that are neither extraction nor classification.
inline const Pattern kOtherJob{
    "(总结|概括|归纳)(?![、,出]|.{1,30}(、|的{circumstance}))|翻译(?![、,人员者])|改写|润色|"
    "生成(?![时日])|创作|撰写|写一?[首篇个封段]|解释一下|计算(?![机方公])|"
    "[把将].{1,20}(翻译|改写|总结)|summari[sz]e|translate|rewrite|paraphrase|generate|"
    "write(?! down)|compose|explain|calculate|proofread"};
inline const Pattern kSecondJob{
    "(并且?|然后|再|同时|[,;!])请?(对其|将其|进行)?(判断(?!依据|结果|标准)|{divide})|"
    "(并且?|然后|再)(对其|将其|进行)?(分类|总结|翻译|生成|改写)|"
    "(and|then|[;!]) (also |then )?"
    "(classify|categori[sz]e|summari[sz]e|translate|(decide|determine) (if|whether))"};

// Telling the kinds apart.
inline const Pattern kExtractVerb{"{extract}"};
inline const Pattern kTakeOut{
    "实体识别|entity recognition|[找列挑标圈]出来(?=[!,吧]|$)|list them|pull them out"};
inline const Pattern kFindVerb{"{extract}|{find}"};
// Not also used of classes, as 识别 and "identify" are.
inline const Pattern kPlainFindVerb{"(?!识别|检测|给出|identify|detect|determine|recogni){find}"};
inline const Pattern kLookVerb{"{look}"};
inline const Pattern kJudgeVerb{"{judge}"};
inline const Pattern kEntity{"实体|ner|entit(y|ies)"};
inline const Pattern kField{"实体|字段|要素|槽位|entit(y|ies)|fields?"};

}  // namespace xiyi::task::words
