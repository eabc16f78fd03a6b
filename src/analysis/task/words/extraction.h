#pragma once

#include "analysis/task/pattern.h"

namespace xiyi::task::words {

// The instruction.
inline const Pattern kVerb{
    "({extract}|{find}|{get})(一下|下(?![单列面述游午级属周文方])|出来|(?<=出)来(?![源电访自]))?"};
// After these, what looked like a verb was the start of a name: 返回值, "name and age".
inline const Pattern kNoObject{"[、(的和与及值码]|and|or|of"};
inline const Pattern kPlease{"请(?![假求款])(帮我|帮忙|对)?|帮我|帮忙|麻烦|对(?![象方手话应账])"};
inline const Pattern kTrailingVerb{
    "^(如果|若|如)?有(的话)?[就则请]?(提取|抽取|识别|{take})出来?|"
    "也(一起|一并)?(给出|列出|需?要)|也?是(必须|必需|需要)的|"
    "(从[^、]{1,20}{inside}|从中)?也?(都|全都|全部|分别|一并|一起|逐一)?(给我|帮我|给)?"
    "((提取|抽取|识别|整理|标注|标记|摘录|筛选|罗列|记录?|{take})(出来|出|一下|下来)|"
    "(进行|做)?(提取|抽取)|进行(识别|标注))(给我)?(就行|就好|即可)?[吧吗]?"};
inline const Pattern kObjectMark{"把(?![握关手控])|(?<=[中里请并再])将(?![军来要近])"};
// Says what is wanted without a verb of finding.
inline const Pattern kWish{
    "我们?[只比较]{0,2}(关心|关注)(的是)?|(i|we) (only )?care about|把|将(?![军来要近])|告诉我|"
    "我们?(只)?(想要?|需要|要)((知道|了解|得到|看)(一下)?)?(的是|的有)?|只要|[还也]需?要(?!求)|"
    "需要(?![^、]{0,8}的|{extract}|{find})|想(知道|了解)(一下)?|再?加上|外加|"
    "(给我|要(?![求点素约闻害]))(?=[^、]{2,10}(、|{and}))|主要(看|关注)|need$|looking for|"
    "(i'm|i am|we're|we are) [^,]{1,60} and (i |we )?(need|want)(?! to)|"
    "(named )?entity recognition (for|of|on)|"
    "(i|we)('d| would)? (need|want|like)( to (know|see|get))?|i'm (looking for|interested in)|"
    "(scan|search|check|comb|look through) th[^,]{1,40}? for"};
inline const Pattern kLeadingSource{
    "(这一?{measure}|该|本(?=..的)|上述|{following})((?!{question})[^、的]){1,8}的(?=.)|"
    "(this|that) \\w{1,20}'s|"
    "从中|其中的?|从?(里面|里边|当中)的?|[^、的每各]{1,10}的(?=每一?{measure}|各[个项位])|"
    "([从在对]|针对|对于)?每一?{measure}?{text}({inside}的?|的|$)|"
    "[从在](?![每各])[^,]{1,30}?({inside}|[内上])的?|(根据|基于|依据)[^,]{0,20}?{text}|"
    "(?![每各]|[从在对][每各])[^、的]{0,24}?(的[^、的]{1,10}?)?"
    "(({inside}|(?<=..)[内上]面?)({mention})?(的|(?=所有|全部|[每各]))|{inside}{mention})|"
    "(?![从在对]?[每各])[^、的和与及]{2,12}?{inside}"
    "(?![心标文国间介断奖药学止转毒央期午性等程的、]|$)|"
    "(这|该|本|此|{following})?一?{measure}?{text}({inside}(?![心标文国间介])|的)|"
    "(from|in|within|using) (the|this|these|an?|my|our) [^,]{1,40}?"
    "(?= {find}| {extract}| please|$)|"
    "(from|in) (the|this) \\w{1,20}( \\w{1,20})?(?= (the|all|any|every|each)\\b)|"
    "(for|from|in) (each|every) {text_en}|"
    "(read|review|scan|go|look|analy[sz]e|check|examine|take|i'm|i am|we're|"
    "we are) [^,]{1,60} and( then| need to| want to)?$"};
inline const Pattern kWholeText{"{text}|{text_en}"};
inline const Pattern kThisText{"(这|该|本|此|{following})一?{measure}?{text}?"};
// For the end of a list.
inline const Pattern kTrailingSource{
    "(out of|from|(with)?in|throughout|across) (the|this|these|that|an?|my|our|your) [^,]{1,40}|"
    "(on|of|for) (this|these) [^,]{1,30}|from [^,]{1,30}s|"
    "(from|in|of|for|on) (each |every |the )?{text_en}|in it|below|above"};

// Questions.
inline const Pattern kPlaceOnly{
    ".{1,20}{inside}|(根据|基于).{1,20}|(in|from|according to) th.{1,40}"};
inline const Pattern kAnyThere{
    "[^、]{0,20}(看|查|{inside})(有没有|有无|是否(有|含有|{mention})了?)|有没有|"
    "(check|see) (if|whether) (there (is|are)|.{1,30} (contains|mentions|has))"};
inline const Pattern kQuestionWord{
    "{question}|(^|, )(who|whom|whose|what|when|where|why|how|which)"};
inline const Pattern kQuestionBreak{
    ",? and (?=(who|what|when|where|why|how|which)\\b)|(?<=谁|什么|哪|哪里|哪些|多少|多久|时候),|"
    "{question}[^、,]{0,20}\\K[、,](?=[^、,]{0,20}{question})"};
inline const Pattern kQuestionIntro{
    "请问,?|请?(根据[^,]{1,12},?)?回答(以下|下列|下面的?)?(问题)?:?|问题?:|q:|question:|"
    "(please )?answer( (the|this)( following)? questions?)?:"};
// Questions that only ask for things by name.
inline const Pattern kAskingPrefix{
    "谁是|who( is|'s| are| was| were)(?= the\\b)|"
    "[^每各、]{0,20}?都?(有|{mention})了?(哪些|哪几{measure}|什么)(?=..)|"
    "[^每各、]{0,20}?(哪些|(?<=[了过])(什么|啥))(?=[^、]{1,12}(、|{and}))|"
    "what( is|'s| are| was| were)(?= (the|all|each|every)\\b)"};
inline const Pattern kAskingSuffix{
    "(?<=地点|地址|位置)[是在]哪[里儿]?|是(几[号点月]|何时|多久)|"
    "(分别|各自|都|各|具体)?(是什么时候|[是叫为有]什么|[有是]哪些|是谁|有谁|[是为]多少|"
    "是哪一?[天里个家年]|是啥)[呢啊]?"};
inline const Pattern kWhich{"which|what|哪些"};
inline const Pattern kAuxiliary{"(?<= )(did|does|do|is|are|was|were|has|have|will)(?= )"};
inline const Pattern kWhichSuffix{
    "((is|are|was|were|get) )?{mention_en}( (in|by|on) [^,]{1,40}|here)?|"
    "(is|are) (there )?in [^,]{1,40}|(does|do) [^,]{1,30} (mention|contain|list|name)|被{mention}"};
// "What is the customer asking for?" does not.
inline const Pattern kDangling{
    "about|for|to|with|of|at|by|doing|saying|asking|called|\\w{2,20}ing \\w{2}"};

// Lists.
inline const Pattern kClauseBreak{
    ",? ?((例如|比如说?|譬如|诸如|(?<=,)[如像](?![果下何有未无]))|such as|e\\.g\\.?|"
    "for (example|instance)|(?<=, |terms |things |entities |details |fields |information |"
    "data )like)[:,]?|(主要|具体|需要?|应)?(?<!不)"
    "(包括(但不限于)?|涵盖|(包含|(?<=,)含)(?![^,、]{0,20}的|\"))有?|(?<=,)(分别[是为]|即)|"
    "(?<=字段|信息|类型|内容|实体)(有|为|是)(?!否|效|什么|哪)|including( but not limited to)?|"
    "namely|consisting of|(?<!标签|标记|字段名|label|tag)((?<!\\d):(?!//)|:(?![\\d/]))|{dash}|"
    "=(?!>)|,"};
inline const Pattern kExampleIntro{
    ",? ?(例如|比如|譬如|诸如|如(?![果下何有未无])|像|such as|e\\.g|for (example|instance)|like)"};
// An example that is a kind of thing, and so could be a label, not one of the things.
inline const Pattern kKindOfThing{"{attribute}|[a-z]{2,20}(?<![siu])s|people"};
inline const Pattern kGenericNoun{
    "术语|名词|词语?|方式|terms|things|items|words|elements|facts|concepts"};
inline const Pattern kExampleSeparator{"[,、]|{and}|and|{or}"};
inline const Pattern kAnd{"{and}|and"};
// Opens the last item of "A, B, and C".
inline const Pattern kSerialEnd{"(and|or)(?= )"};
inline const Pattern kItemSeparator{
    "(?<![^、])[和与跟](?=[^、]{1,20}(相关|有关)的)(*SKIP)(*F)|、|{and}|或者|或(?!有)|连同|"
    "并且?(?={extract}|{find}|给出|标注|注明)|and/or|and|or|as well as|plus|"
    "(?<=[^\\x00-\\x7f]| )&|(along|together) with|with(?= (its|their|his|her)\\b)"};
// Goes back to the outer list.
inline const Pattern kAlso{"以及|另外|此外|还有|同时|as well as|plus|(and )?also"};
inline const Pattern kFurther{"我?们?[还也再并]|另外|此外|同时|以及|然后|and|also|then|plus"};
// Picks items out by the words in them, and is too long for a wording.
inline const Pattern kKeywordFilter{
    "(带有?|含有?|包含|以|由|用)(\"[^的]{0,40}|[^的]{1,30}等[^的]{0,8})的|"
    "(containing|with( the)? words?( like)?|that contains?) \"((,|,? or|,? and) \"){0,6}"};
// Advice, in place of an item.
inline const Pattern kRemark{
    "{comment}|(?<![费作使信通适])[用按以][^、的]{1,8}"
    "(隔开|分隔|分开|连接|排序|排列|{answer}|展示|显示)|^除了|"
    "(不用|不要|不需要|不管|不算|忽略|跳过)了?$|(?<![说讲写过])的话(?![题术费语])|"
    "^(取值)?范围[是为在]?{scale}$|^每[^、]{1,8}一行|^请?(注意(?!事项)|不要|不用|不必|"
    "(无需|不需要|用于|用来)(?![^、]{1,8}的[^、]{2})|不含|不包[括含]|不得|忽略|排除|去[掉除重]|"
    "保持|保留(?![金期意])|如果|若(?!干)|确保|尽量|按照?[^每]{0,8}(顺序|排)|"
    "用[^、]{1,6}(分隔|隔开)|每[行条]一|越.{1,3}越|方便|以便|为了)|"
    "(必须|应当|应该|统一|精确到|务必|即可|就行|就好|是指|指的是|"
    "[需要](带|写|用|保|与|和|包|完整|准确))(?![^、]{0,12}的[^、]{2}|社会)|"
    "^其中[^每各]{1,10}[指是为]|^(and |but |please )?"
    "(do not|don't|ignore|ignoring|exclude|excluding|except|"
    "(skip|keep|keeping|use|using) "
    "(the|an?|any|all|only|it|them|exact|original|duplicates|.{1,20} format)|"
    "if (there|an?|the|any|no|not|none|it|they|you|possible)|preserve|make sure|be |note that|"
    "unless|so that|without|one per|sorted|separated|exactly as|verbatim|no duplicates|thanks|"
    "not )|(?<!that |which |who )(should|must|means|refers to)(?! be done)"};

// Tags.
inline const Pattern kTagIntro{"并?(统一|都)?{tag}:?|{tag_en}|(label|tag) ?[:=]|[-=]{1,2}>|→"};
inline const Pattern kTagByMeans{
    "[用以](?=[\\w\"]{1,40}来?(表示|标记|标注)(即可|就行|出来)?($|[,;!(、]))"};
// A tag before what it stands for: "用PER标记人名", "LOC代表地名", "use ORG for companies".
inline const Pattern kUse{"请?[用以]|use"};
inline const Pattern kStandsFor{
    "来?(代表|表示|标记|标注|标出)(?![为成])|(stands )?for|to (mark|tag|label)"};
inline const Pattern kUseTagFor{"use [\\w\"]{1,40} for"};
inline const Pattern kTagEnd{"来?(表示|标记|标注)|标签|字段|类型|respectively"};
inline const Pattern kRespectiveTags{",?并?(分别|依次){tag}:?"};
inline const Pattern kRespectively{",? ?respectively"};
inline const Pattern kTagSeparator{"[,、/]|{and}|and"};
inline const Pattern kInTurn{"分别|依次"};
inline const Pattern kNoteBreak{"[,;](?= ?({tag}|{tag_en}|用))"};
// "As they appear" and "作为抵押的" give none.
inline const Pattern kNotTag{"的|^(they|it|written|stated|is|of|shown|mentioned|given|in)(?= |$)"};

// Nesting.
inline const Pattern kEach{
    "请?以(?![万千亿]?[元米克吨天秒]|小时|分钟|公[里斤])(?=[^、,]{1,8}为单位)|"
    "请?按(?!照|顺序|要求|原|格式|规|以下|下|如下|类|需|此|这)(?=[^、,]{1,6}({extract}|{find}))|"
    "请?(并|再|然后)?(对于|针对|[对为从在就按])?(其中的?)?"
    "(每一?{measure}|每(?![天日周月年股小分秒平])|各(?![自类种])([个位项家条](?!目))?)|"
    "((and|then) )?((for|from|in|under) )?(each|every)( one)?( of( the| these| those| them)?)?|"
    "for all"};
inline const Pattern kEachWord{"每|各(?![类种])|each|every"};
inline const Pattern kEachPart{"每(?!一?{measure}?{text})|(each|every)(?! {text_en})"};
inline const Pattern kMentioned{"被?{mention}的|所有的?|全部的?"};
inline const Pattern kForEach{
    "请?(并|再|然后)?(对于|针对|[对为从在就按以])|((and|then) )?(for|from|in|under)"};
// Such an "each" counts the texts, and not things within one.
inline const Pattern kEachText{"请?(从每|(对于?|针对|在)每一?[份篇封通则])|from (each|every)"};
inline const Pattern kAnyone{"人|person"};
inline const Pattern kThat{"该|此|这些?|上述|(that|those|these)(?= )"};
inline const Pattern kHave{"{have}"};
inline const Pattern kEachLink{
    "({inside}|[下内])?(分别|各自)?((所?对应|相应|相关|关联|{mention})的|对应)|"
    "({inside}|[下内])(的|(?=[每各]))|(?<![目标])的|(?<=[项题节科条账曲书剧类]目|[指目商]标)的|"
    "({inside}|下面?)?(都|均|还|也|分别){0,2}(需要?|要)?((有|包含)哪些|请?({extract}|{find}))|"
    "为单位|(?<=.){have}(?![^、]{1,8}的)|'s|(?<=s)'(?= )|its|their|with|"
    "(?<= )(list|get|give|return|capture|(?<!in |of |on |for |from |by |to |at )the)"};
inline const Pattern kIts{
    "其中(?=[每各])|其(?![他它余中次实])(各自|对应|相应)?的?|"
    "(关于|针对|对)?[它他她]们?(各自|对应)?的|(关于|针对|对)其(?![他它余中次实])的?|"
    "各自(对应)?的?|所?(对应|相应)(的|(?!关系)(?=..))|its|their( respective)?|his( or her|/her)?|"
    "her|whose|(the )?(corresponding|respective|associated)"};
inline const Pattern kOfEach{"(of|for|in|on|under|within|from) (each|every)( one| of them)?"};
inline const Pattern kHasWhich{"(有|包含)哪些"};
inline const Pattern kPartsIntro{
    "(以?及|含|包括|包含)?其(?![他它余中次])|(属性|字段|子项|子字段)[:有]|(each )?with|"
    "(每一?{measure}[^、]{0,6}?|each( \\w{1,20})? ){have}:?|(and |including )?(its|their)"};
inline const Pattern kIncluding{"包括|包含|含|including|incl\\.?"};
inline const Pattern kNameWord{"名称|姓名|名字|(the )?(name|title)"};

// A heading that stands for the items after it.
inline const Pattern kUmbrella{
    "[^、]{0,20}({following}|如下)[^、]{0,10}|(.{0,30} )?(the following|as follows|these).{0,40}|"
    "([^、]{0,12}(关键|重要|主要|核心)|(需要?|要|待)(提取|抽取|识别)的|所有|全部|相关|基本|详细|"
    "具体|命名|目标|有用|结构化)?的?({count}[个项类种])?{field}(类型|类别|列表|名称?)?|"
    "((all|the|any|key|main|relevant|important|named|basic|useful|structured|"
    "{number}) ){0,3}{field}( types?)?( (to \\w{1,12}|needed|required|(about|on|of) .{1,30}))?|"
    "everything|things|schema|({count}[个样])?东西"};
// Stands for the items before it.
inline const Pattern kThese{
    "(以上|上述|上面|前面)的?.{0,3}{field}|(以上|上述)各?项?|它们|them|all of (them|these)|"
    "the above"};
inline const Pattern kFieldsFollow{
    "(具体|目标|(需要?|要|待)(提取|抽取)?的?)?(字段|要素|槽位|实体类型)(列表|如下)?"
    "([有为是]|包[括含]|$)|(the )?(fields|columns)( are| include|$)"};
inline const Pattern kFieldSuffix{"{field}"};

// Words around a name.
inline const Pattern kDeterminer{
    "除了|([一二三四五]|另?一个|其次|最后)是|"
    "(最多|至少|不超过|前)?{count}个(?!月|工作日|小时|季度)(?=..)|top {number}|"
    "(主要|详细|直接|根本|真实|确切)(?={circumstance})|(keys|fields|columns)( for)?(?= (?!of))|"
    "(所有|全部|任何|一切)的?|各[类种]|每一?(?!次){measure}(?=.)|各[个位项](?!目)|其中的?|"
    "(明确|具体|相关|主要|详细|准确|完整|可能|对应|相应|存在)的|具体|被?{mention}的|"
    "[^、的]{1,12}?(所?(提到|提及|谈到|说到|涉及|描述|列出|包含|记载|写明)[到过了]?|所说)的|"
    "[^、的]{1,12}?{mention}的(?!{circumstance})|all( of)?|any|the|an?(?= )|every|each|both|only|"
    "just|also|some|specific|exact|explicit|relevant|mentioned|"
    "(mentions?|instances|occurrences|names|list) of|references to"};
inline const Pattern kAfterName{
    "(都|全部)?(提取|抽取|[找列挑标圈摘抽])出来|"
    "(that )?(the \\w{1,20}|they|he|she) (mention|report|describe|list|name|state|give)(s|e?d)?|"
    "(?<![平相均高中初优劣])等等?([^级待候额于].{0,8})?|这?{count}[个项类种]{field}?|这些{field}?|"
    "(?<=\")(字段|信息|实体)|(即可|就行|就好|就可以)了?|[吧吗呢啊]|{flourish}|\\.{1,6}|…{1,2}|"
    "(((that|which|who) )?(is|are|was|were) |that )?{mention_en}|fields|etc\\.?|please|only|"
    "((made|said|raised|related|relating|associated|linked|attached) )?"
    "(about|of|for|on|with|to|from|against|regarding|concerning) (it|them|him|her)|"
    "for me|too|as well|you (can )?(find|see)|if (any|present|available|mentioned)"};
// Sums up the list that it ends: "…这三项指标".
inline const Pattern kCounted{
    "(?<=\"|.[^第这共])[这共]?[两三四五六七八九几][个项类种][^、的]{2,3}"};
inline const Pattern kFiller{
    "等等?|etc\\.?|so on|so forth|more|the like|\\.{1,6}|…{1,2}|都要|[吧吗呢]"};
inline const Pattern kOrdinalWord{"第{count}步?|首先|其次|然后|最后|另外|此外"};
inline const Pattern kOwnerMark{
    "(?<![目标])的(?=.)|(?<=[项题节科条账曲书剧类]目|[指目商]标)的(?=.)|'s(?= )|(?<=s)'(?= )"};
inline const Pattern kOfThe{"(of|for) (the|an?)"};
inline const Pattern kArticle{"the|an?(?= )|all|any|every|each|所有|全部|每"};
inline const Pattern kAttribute{"{attribute}"};
inline const Pattern kCircumstance{"{circumstance}"};
// Who acts and that they mean to: what is left of "用户申请X的原因" is "X原因".
inline const Pattern kAgent{
    "(.{0,8}(申请|要求|请求|提出|给出|做出|发起|进行|选择|决定|想要|希望|需要|导致|造成|引起|"
    "引发)|用户|客户|顾客|对方|作者|说话人|本次|此次|这次|该)(?=..)"};
inline const Pattern kNameOfPerson{"(?<=..)的?(姓名|名字)|(?<= )names?"};
// A bracket about the form of a value, not its meaning.
inline const Pattern kFormNote{
    "\\d|格式|单位|精确|保留|可选|必填|选填|如有|若有|如果|没有|可能|可以|可多|多个|原文|e?s$|"
    "yyyy|format|optional|required|if|may|can|in |one or more|verbatim|string|integer|number$"};

// Shows that what follows a colon explains a label, and does not list its parts.
inline const Pattern kProse{"(?<![目标])的|或|or|^指|^含|^不|the|an?(?= )|who|that|which|is|are"};
// Shows that words without an instruction are a sentence, not a name.
inline const Pattern kSentenceWord{
    "[我你您吗吧啊呀哈嘛]|了$|很|真[不是好]|不错|一下|随便|这[个是]|那个|看看|处理$|"
    "^分析(?![师员])|i|you|we|it|me|is|are|was|am|do|does|this|hello|hi|please|something|"
    "whatever|stuff|analy[sz]e"};

}  // namespace xiyi::task::words
