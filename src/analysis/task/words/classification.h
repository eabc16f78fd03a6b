#pragma once

#include "analysis/task/pattern.h"
#include "analysis/task/words/framing.h"

namespace xiyi::task::words {

// Signs of a classification, before its list.
inline const Pattern kClassifyCue{
    "(分流|分拣|分派)(?=:)|^先分(?!析)|^{class}有(?!哪)|[打评](个|一?下)[分星]|分一?下类|"
    "{judge}|(?<![部成评得积])(?!分配|分派){divide}|属于|{whether}|有没有|"
    "哪一?类|是哪一?种|{following}哪|"
    "^(可选|候选)?(类别|标签|分类|选项|labels|classes|categories|options)"
    "(列表|体系|集合?|定义|标准|规则)?(如下)? ?[:=]|{class}(有|分|共|就){count}[种类个]|"
    "(pick|choose|select|assign) [^,]{0,30}{class}|[分按]{run_together}|"
    "(分类|归类|分级|[分归](个|一?下)[类级]|分一[分下]|打标签?|贴标签|打分|[评定分]个?[级档]|"
    "定性)(?=[:,!(\\n一]|任务|$)|打上?.{0,8}(?<!\\w)标签|打分?\\d(?=[-~到至])|"
    "(?<!实体|字段)(类别|标签|选项|分类)(有|包括|为|是|如下)|^按.{1,40}分|whether|classification|"
    "which (one )?of|one of|belongs?|falls? (into|under)|"
    "(sort|group|bucket|route|put|assign|split|divide|file) .{1,60} (into|to|under)|"
    "(check|determine|detect|tell( me)?|say|see|find out) if|"
    "^(route|sort|assign) (in)?to|"
    "^(please )?(rate|grade|choose|pick one)|(rate|score|rank|scale|rating) .{0,60}{scale}|"
    "(评[估价定]|[评打][分级]).{0,20}{scale}|{scale}.{0,12}(评[估价定]|[评打][分级]| scale)"};
// And anywhere.
inline const Pattern kChoiceCue{
    "^请?按.{1,40}(评级|分级|分类|归类|打分)|[大一]级?类.{0,12}([小子]类|二级)|^一级{class}?:|"
    "(一级|(top|first)[- ]level |parent ){class}(是|为|有|包括| are| include)|"
    "[,!;\\n](请|帮我|帮忙|麻烦|你来?|看看){0,3}({judge}|属于哪|[分归](个|一?下)类)[^、]{0,10}$|"
    "[都均]不(是|符合|属于)|(^|[,:;])\\d(表示|代表)|"
    "[选挑][出择上]?(其中|最.{2,3}的)?一[个项类种]|还是|哪一?[类种档级](?=[?!,]|$)|之一|"
    "^[^、]{1,60}[,:度] ?{scale}(?=$|[,!(])|要么|^(?<name>\\w{1,20}) or not \\k<name>$|"
    "[中里]面?(选|挑)|[二三四五六]选一|单选|否则|otherwise|"
    "、[^、]{1,20}(进行)?(分类|归类)(?<!、分类)(?<![品务病业]分类)$|(?<=、)[^、]{1,20}{count}类$"};
// What stands before a list of classes.
inline const Pattern kClassNoun{
    "{class}(识别|判断|判定|分析|检测|预测|划分|标注| detection| recognition|"
    " (of|for|in|behind) .{1,40})?|^一级|{class}(体系|定义|标准|规则)|"
    "(what|which) (kind|sort|type) of.{1,60}"};
inline const Pattern kWhichOne{"哪(?!些)|什么|which|what"};
inline const Pattern kLabelAs{
    "(标记|标注|标|判|评)[为成]|(label|tag|mark|flag|score) [^,]{0,60}as"};
inline const Pattern kAlternative{"{or}|/"};
inline const Pattern kSeveralCue{
    "多选|选多[个项]|多标签|(一[个项类种]?或多[个项类种]|中的{several})(?=[:,!]|{class}|$)|"
    "(选出?|勾选|选择)(所有|全部)[^、,]{0,4}(的(?=[:,!]|$)|{class})|都[选勾打]上?(?=[:,!]|$)|"
    "{class}[^、,:]{0,4}(不止一|有好?[多几])[个项类种](?=[:,!])|(符合|命中|适用)的都|"
    "that apply|multi-?label|one or more of|with any of|(select|pick|choose) all!?$"};
// Outweighs a verb of finding.
inline const Pattern kFirmChoice{"还是"};
inline const Pattern kClassesNamed{"{class}[,!;](可选|候选)?{class}(包括|包含|有|:)"};
// A list that ends in "or" is a choice, unless something asks for its items.
inline const Pattern kOrList{"[、,][^,、]{1,12}{or}|, ?[^,]{1,30},? or"};
inline const Pattern kWants{
    "{find}|获取|收集|[想只我需]要|list|get|need|want|give|show|capture|pull"};
inline const Pattern kOpenQuestionCue{
    "是否|是不是|whether|哪一?类|属于|which (one )?of|.{1,20} if"};
inline const Pattern kBeVerb{"是|is|are|was|were"};
inline const Pattern kPolarity{"正面|负面|中性|积极|消极|中立|positive|negative|neutral"};
inline const Pattern kNameBreak{"[、/]|{or}|{and}|and"};
inline const Pattern kYesNoVerb{"is|are|was|were"};
inline const Pattern kYesNoCue{"{whether}|有没有|or not$|吗$"};
inline const Pattern kYesNoQuestion{
    "^((is|are|was|were|does|did|has|should|will)(?= )|(do|have)(?= (the|they|these)))|吗$"};

inline const Pattern kMulti{
    "一[个项类种]或多|[中里选]的?{several}|都[选勾打]|全部?选|多选|多标签|多个(类别|标签|分类|选项|"
    "类型)|"
    "[一1]个?[或到至]多[个项类种]|不止一|(可|允许|支持)[^,、]{0,8}多[个类种项]|"
    "(符合|命中|适用)的都|哪个.哪个|不限(个数|数量)|of these apply|(select|pick|choose) all|"
    "同时(属于|命中|涉及)|哪些|哪几|所有(适用|符合|相关|匹配|涉及)|that apply|"
    "multi-?(label|select)|multi label|one or more|more than one|any (number )?of|"
    "multiple (\\w{1,20} )?(labels|categories|classes|tags|answers|choices|options|topics|"
    "allowed|may|can)|(have|be|pick|choose|select|allow) (multiple|several)|several (may|can)|"
    "(all|every|any) (the )?(applicable|relevant|matching)|as many|that applies"};
inline const Pattern kSingle{
    "(不|不可以?|不能|不允许|不要|禁止)多选|单选|(not|never) .{0,12}(more than one|multiple)"};
// A clause or bracket that only says how many to choose.
inline const Pattern kHowMany{
    "[^、]{0,16}(多选|多标签|单选|选一|选几个|都选|(符合|命中|适用)的都|多[个类种项]|不止一|"
    "(选择?|属于|输出|返回)(其中|最.{2,3}的)?一[个类项种]|所有(适用|符合))[^、]{0,8}|"
    "{count}个[中里]面?选|(select|pick|choose) all|"
    ".{0,50}(that apply|multi-?(label|select)|one or more|more than one|multiple|several|"
    "(pick|choose|select|exactly|only|just) one|single[ -](label|choice)|as many).{0,30}"};
// Says no more than that, so it is no heading either.
inline const Pattern kOnlyHowMany{"(?<![^ ])([二三四五六]选一|单选题?|可?多选题?)"};

// Finding the list.
inline const Pattern kHeadingVerb{"{judge}|{assess}"};
inline const Pattern kStrongIntro{
    "(只能|必须|可能|可以)[是为]|({class}|classification) ?[-–—=]{1,2}(?!>|\\w)|"
    "(?<![部成评得积]){divide}|属于|(标记|标注|判定|判断|识别|判|评定?|标)[为成]|"
    "({class}|候选|可选|取值|范围|结果|答案|结论)(项|值|集合?|列表|体系)?(分别)?"
    "(包括|包含|有|为|是)(?!否|不是|没有)|"
    "(区分|分辨|辨别|鉴别)(一下|出)?(?![为成]|[^,]{0,30}是)(?=[^,:]{1,20}({and}|、))|"
    "^先分(?![析为成])|(labell?ed|tagged)(?= (?!as|with))|"
    "[分按](?={run_together})|打分?(?=\\d[-~到至])|"
    "^请?[在从](?![业众线职售校途库])(?=[^,]{1,60}[中里间](选|挑))|"
    "^(包括|分别是|可选|即|比如|例如|分(?![析期类配享布数别]|.?、)(?=[^、]{2,8}、))|"
    "^请?[只仅]?(回答|输出|返回|回复)|打上|(?<!such |well )as|into|among|between|one of|"
    "one or more of|any of|(falls?|files?) under|belongs? to|(choose|pick|select)( one)? from|"
    "{class} (are|include)|^(answer|reply|respond|output|return)( only)?( with)?"};
inline const Pattern kWeakIntro{
    "(?<![还或但不])是(?!否|不是)({want}|要|在|关于)?|(?<![行作因认])为|从(?![业众])|"
    "(?<![正现存所实潜内外])在(?![线职售校途库])|按照?|{want}|"
    "(?<=是否)(包含|含有|涉及|存在|有|提到)|偏向?|{dash}|is|are|was|were|about|to|with|by|from|"
    "an?(?= )|sounds?|expresses|contains?|mentions?|wants?"};
inline const Pattern kContains{
    "是否(包含|含有|涉及|存在|有|提到)|(whether|if) .{1,40} (contains|mentions)"};
inline const Pattern kListOpening{
    "{following}(的)?({count}[个种大]?(类别|类型|等级|类|种|级|档|个)?)?(之一|中的一[个类种])?|"
    "either|(exactly )?one (or more )?of|the following( {number})?( {class})?|"
    "(these |the )?{number} {class}|(these|the) {class}"};
// Speaks of the classes without naming one.
inline const Pattern kPlaceholder{
    "哪|什么|何种|{following}|如下|(对应|相应|合适|不同|正确)(的|{class})|"
    "^{count}[个种大]?({class}|类|种|级|档|组|层)?$|^{count}[个种].{1,4}$|which|what|following|"
    "these|below|^(the |an? |its )?(right|correct|appropriate|best|proper|most)|"
    "^{number} \\w{1,20}$|^(an? |one |the )?{class}$|^follows$"};
inline const Pattern kSubject{
    "^((is|are|was|were|does|do) )?(this|the|it|these|that|an?)|^(这|该|本|此).{0,2}"};
inline const Pattern kWhether{
    "{whether}((?<=是否)(为|是|属于))?|whether( or not)?|(?<=[a-z] )if|有没(?=有)"};
inline const Pattern kCopula{"是|^(is|are|was|were) (this|it|the \\w{1,20}|these)( {text_en})?"};
inline const Pattern kNot{"not|[不非没无未]"};
inline const Pattern kYesNoEnd{",? ?or not|与否|[吗呢]"};
inline const Pattern kYes{"是的?|有|对|yes|true|y|1"};
inline const Pattern kNo{"否|不是|无|没有|错|no|false|n|0"};
inline const Pattern kSentiment{
    "(情感|情绪|感情)(倾向性?|极性|色彩|态度)?(分析|分类|识别|判断|$|[,!?(]|是|如何|怎|进行)|"
    "褒贬|正负面|正负向|好坏|(sentiment|polarity)(?! (words?|terms?|phrases?|expressions?))"};

// Reading the list.
inline const Pattern kChoiceSeparator{"、|{or}"};
// A dash before a fallback explains nothing.
inline const Pattern kClassComma{",|{dash}(?= ?(否则|otherwise|else|(如果|if )?{no_fit}.))"};
inline const Pattern kConjunction{"{and}|and"};
inline const Pattern kLeadingConjunction{"{or}|以及|(另外)?还有(一[类种个]是)?|和(?![解平谐])|and"};
inline const Pattern kBeforeClass{
    "要么|只是?想要?(?=..)|就是(?=..)|just(?= )|"
    "来(?=.{2,4}的$)|是(?![否的])|属于|关于|an?(?= )|the|either|as|about|to(?= )|is|are"};
inline const Pattern kAfterClass{
    "(?<=..)归类|(?<= )分类|(?<=[^第同])[这共]?[两二三四五六七八九十几][个种大][^、]{2,4}|"
    "(?<![平相均高中初优劣])等(?![级待候额于]).{0,8}|"
    "[这共]?{count}[个种大]?({class}|大类|类|种|级|档|个)|"
    "(之|当|其)?[中里间]?的?(哪.{1,6}|之一|其中之一|(任意|任何|某|任)?一[个类种项])|"
    "((之|当|其)?[中里间]面?的?|的){several}{class}?|"
    "(之|当)?[中里间](进行|做出?)?(选|挑|判断).{0,14}|(?<=[类种级别型签项他\"])[之当]?中去?|"
    "(?<=..|\")(?<![邻公千英])里[面边去]?|"
    "((?<=..)(?<![圾品])(进行|来|做)|(?<=.)[对给把将].{1,10})"
    "(分类|归类|划分|标注|判断|[评分定]级|打分)|(?<=..)的{class}|[二三四五六]选一|可?以?多选|"
    "单选|(?<=..)(?<!目)的|[呢啊吧]|{flourish}|即可|就[行好]|标签|categories|classes|etc\\.?|"
    "please|"
    "(based on|according to|depending on|using) .{1,60}"};
inline const Pattern kScale{"{scale}"};
// Not the "1-3" of 1-3年 or of a list of ranges.
inline const Pattern kRatingScale{
    "{scale}(?=$|[,;!?:(\\n的给对打评来为]|之间|进行|制|"
    " (\\(|(scale|points?|for|based|where|with|on|by|according|depending)\\b))"};
// Opens what one step of a scale means.
inline const Pattern kStep{
    "\\d{1,2}[星分级]?( ?[=:]|表示|代表|为|是|(?=[最很非不])| (stars? )?(is|means|being|for))"};
inline const Pattern kRunTogether{"{run_together}"};
inline const Pattern kScaleIntro{"(an? )?scale (of|from)|from"};
inline const Pattern kMeans{
    "(?<!\\d):(?!//)|:(?![\\d/])|{dash}|=(?!>)|^[a-z]\\d?[类级]?\\K是(?!指)|"
    "是指|指的是|表示|代表(?![、,]|$)|"
    "(?<=..)指(?![标导定令纹数南挥示派控责引甲、]|$)|包括|{covers}|means|refers "
    "to|covers|includes|is for"};
// Opens a clause that explains the class before it.
inline const Pattern kGloss{
    "指的是|是指|指(?![标导定令纹数南挥示派控责引甲])(?=..)|即(?![时将刻])|也就是|表示|meaning|"
    "that is"};
inline const Pattern kAmongThem{"其中|where|then|然后|再[把将]?|[把将]"};
inline const Pattern kSubdivide{
    "类?(下面|下)?(再|又|还|可以?|进一步){0,2}(细分|划分|分)[为成]:?|"
    "的?(子类|小类|二级分类)别?(有|为|是|包括|:):?|下面?(有|设|分|包括|包含):?|"
    "((is|are) )?(further )?(split|divided|subdivided|broken down) into:?|"
    "(has |with )?(sub-?(categories|classes|types))( are| of)?:?"};
inline const Pattern kTwoLevels{
    "[两二]级(分类|类目|标签|类别)|[两二]层|层级|大类.{0,12}[小子]类|一级.{0,12}二级|分两级|"
    "一级(分类|类目|类别|标签)|第一层|(?<![0-9两二三四五六七八九十几个])大类(有|为|是|包括|分|:)|"
    "(top|first)[- ]level|parent {class}|two-level|two levels|hierarch(y|ical|ically)|and "
    "sub-?categor(y|ies)"};
// Announces the subclasses of the classes before it.
inline const Pattern kSecondLevel{
    "(二级(分类|类目|类别|标签)|第二层|[小子]类)(如下|分别是|为|是)?[:,]|"
    "(second[- ]level|sub-?categories):"};
inline const Pattern kCondition{
    "如果|假如|要是|若(?!干)|凡是?|只要|当(?=.{1,40}时)|(and |but )?(if|when)"};
inline const Pattern kConditionEnd{"的话|(?<=..)(?<![目超小准及临延耗])[的时]"};
inline const Pattern kOtherwise{
    "否则|不然|{by_default}|otherwise|else|(default(ing)?|fall back) to"};
// From "看不出来就标未知" or "if none fits, use other", all but the class.
inline const Pattern kFallback{"{fallback}"};
inline const Pattern kNoneFits{"(with )?{none_fits}[的时]?"};
inline const Pattern kUnsure{"{unsure}[的时]?"};
inline const Pattern kNoFit{"(如果|若|(and |but )?(if |when |for ))?{no_fit}(的话|的|时)?(选|用)?"};
inline const Pattern kBeforeExamples{
    "(例如|比如|如(?![果何])|包括|包含|指的是|是指|即|e\\.g\\.?|such as|for example|including|"
    "like)[:,]?"};
inline const Pattern kAssign{"{assign}"};
// After a condition, less is enough.
inline const Pattern kConsequence{
    "{assign}|^{give}|^(那么?|[则就请]){0,2}({answer}|算作?|选择?)|^[则就][是为]|"
    "^(then )?(output|return|answer|say|use|choose|pick|it's|it is)"};
inline const Pattern kQuotedClass{"{assign} ?\""};
// With its condition in the same clause.
inline const Pattern kRule{"(?<=.)(?=的|时|[则就]|{answer}){assign}"};
inline const Pattern kClassCondition{"if|when|for"};
inline const Pattern kClassRemark{
    "{comment}|^(帮我|帮忙|麻烦|你来|看(?=是)|看看|看一?下|[分归](个|一?下)类|给出)|"
    "^(如果|请|注意|方便|以便|用于|为了|并|根据|依据|按照|判断|选|只|每[条个]|不要|输出|回答|"
    "返回|尽量|从中)|必须|应当|应该|即可|哪|"
    "^(if|please|based on|according to|depending on|so that|do not|don't|only|thanks|note|be |"
    "which|reply|answer|respond|output|give|use|choose|pick|select|consider|focus|classify)|"
    "should|must"};

// Catch-all classes.
inline const Pattern kCatchAll{
    "(其他|其它|其余)的?(类别?|类型|分类|问题|情况|内容|事项|事宜|意图|主题|话题|原因|项)?|"
    "(以上|上述|前面)?(选项|类别)?[都均皆全]不(是|属于|符合|适用|对)|"
    "(以上|上述)[都均皆全]?[非无]|不属于(以上|上述).{0,6}|非(以上|上述).{0,4}|"
    "无法(分类|归类|判断|确定)|未分类|未知|杂项|"
    "others?( (issues?|topics?|categor(y|ies)|types?|reasons?|questions?))?|"
    "none( of (the above|these|them))?|neither|(anything|everything|something) else|misc\\.?|"
    "miscellaneous|unknown|uncategori[sz]ed|unclassified|n/a|not applicable"};
inline const Pattern kAnythingElse{
    "以上|上述|前面|不属于|不符合|都不|均不|其余|剩下|无法|不能|不确定|兜底|^其[他它].{0,2}$|"
    "none|else|the rest|above|(not|n't) (fit|match|covered|apply)|otherwise|fallback|catch-all|"
    "unsure"};

// Lists of classes.
inline const Pattern kClassSeparator{"[,、;\\n]"};
inline const Pattern kStrongClassSeparator{"[;\\n]"};
// Not that of >100 or >=5.
inline const Pattern kLevelMark{"(?<=[^-=])>(?![=\\d])"};

}  // namespace xiyi::task::words
