#pragma once

#include <string_view>

// This folder holds every word that the task compiler knows: words of instruction and of grammar,
// never those of a trade. They are spelt as in a folded key (see fold.h). Where one alternative
// begins another, the longer comes first.
namespace xiyi::task::words {

struct List {
  std::string_view name;
  std::string_view words;
};

// What a Pattern may call {name}.
inline constexpr List kLists[] = {
    {"count", "[0-9一二两三四五六七八九十几]{1,3}"},
    {"number", R"(\d{1,2}|two|three|four|five|six|seven|eight|nine|ten)"},
    {"measure", "[个位名条项种件笔次家份张款类台场段本只辆门道起支篇座期例组批套间轮封句处首味]"},
    {"dash", "(?<= )[-–—](?= )|—{1,2}"},
    {"flourish", "[~☀-➿🌀-🫿]"},
    {"following", "以下|如下|下列|下述|下面的?|这些"},
    {"and",
     "以及|还有|(?<![饱总共温柔缓亲随平])和(?![解平谐])|(?<![参赠给])与(?!会|否)|"
     "(?<![涉提普波顾遍危])及(?!时(?![间长段限点刻期薪区])|格(?!式))|跟(?![进踪单随])"},
    {"or",
     "还是(说(?![明服唱话理])(?=..))?|(或者是?|或是|或)(?![者有]|[多几两][个项类种]($|[,;!:(]|{"
     "class}))|抑或|or|vs\\.?|"
     "versus"},
    {"question",
     "什么|啥|哪|谁|多少|几[点号个时天岁月年次]|何时|何地|何处|为何|为啥|如何|怎么|怎样|"
     "多[久长大远高]"},
    // More than one of the classes.
    {"several",
     "一[个项类种]?(或者?|到|至)[多几两][个项类种]|(任意)?([多几]|若干)[个项类种]|"
     "至少一[个项类种]|一[个项类种]或?以上"},

    // The text that a task is run on.
    {"text",
     "文本|文字|文章|文档|文件|原文|正文|全文|句子|段落|内容|材料|资料|输入|消息|对话|评论|留言|"
     "邮件|记录|话|文|句"},
    {"text_en",
     "(text|document|passage|sentence|paragraph|article|message|input|content|conversation|"
     "transcript|review|comment|email|post|note|file|line)s?"},
    {"inside", "(?<![高初集命公阿哪其])(当中|之中|里面|里边|里头|中|里)"},
    {"mention",
     "所?(提到|提及|谈到|说到|出现|涉及|描述|列出|包含|记载|记录|写明|注明|载明|约定|规定|显示|"
     "给出|反映|反馈|表达|提出|提供)[到过了]?|所[说写列含]|(?<=[中里])[说写讲]"},
    {"mention_en",
     "mentioned|named|listed|described|stated|cited|referenced|referred to|given|discussed|found|"
     "present|specified|provided|reported|contained|involved|appears?|appearing|occurs?|occurring"},

    // Verbs.
    // The 出 of 提取出, as opposed to that of 提取出发地.
    {"out",
     "(出(?!发[地时日城站机港点]|生[日年地时]|版[社日时年方]|[差院席资]|口[国商额]|"
     "处(?![理罚方])|厂[日编时价]|行[日时方人]|租[人方]|库[单日时]|货[日时量]|票[人日]|"
     "现[的过]))?"},
    {"extract",
     "(提取|抽取|撷取|萃取|摘取|摘录|提炼|抓取)(?![码物率液])"
     "(?!助手|专家|系统|工具|模型|器){out}|[摘抽]出|extract|pull out"},
    {"find",
     "[找列挑标圈划指拎揪]出|找到|找一?找|找一下|(查找|列举|罗列){out}|寻找|"
     "识别(?![号码率]){out}|检测(?![项结值方日时机报人]){out}|(整理|梳理|筛选){out}|捕获|解析出?|"
     "标注出|标记出|给出|写出|find out|pick out|look for|search for|point out|write down|"
     "jot down|note down|fetch|identify|detect|locate|retrieve|grab|recogni[sz]e|enumerate|"
     "determine|gather|pull up|dig out|annotate|parse( out)?|find( me)?"},
    // Verbs of one character, which need a complement: 挑出来, 拿到, 摘一下.
    {"take", "[找列挑标圈摘抽提拎划抓捞扒拿取查挖揪理读弄拆筛搞捋]"},
    // These also begin names, as in "list price".
    {"get",
     "(?!提[到出][的了过]|提到){take}(出来?(?![人方时日])|到(?!期)|一?下)|"
     "抽(?![样检查奖签成血烟象屉])|(关联|注明|标明|附上|带上)(?=其|它|对应|各自)|得到|读取|搜集|"
     "{look}|(总结|归纳|概括)(出|一下)?|获取|获得|收集|采集|输出|返回|标注|标记(?![为成])|记录下|"
     "记下|定位|列一下|找|list( out)?|get( me)?|pull|return|output|capture|collect|give( me)?|"
     "show( me)?|tell me|provide|report|record|note|highlight|mark|tag|label|name|spot|include|"
     "add"},
    // These ask for their object only if no plainer verb follows.
    {"look",
     "(分析|统计|查看|查询)(?![师员局]|报告|口径|周期|{attribute})|(看看|看一?下|查查)(?!是)"},
    {"judge",
     "判断(?!依据|结果|标准)|判定(?!依据|结果|标准)|判别|辨别|鉴别|区分|分辨|甄别|classify|"
     "categori[sz]e|decide|judge|triage|distinguish"},
    {"assess",
     "识别|分析|检测|评估|评定|评判|确定|确认|预测|标注|检查|看看|看一?下|选择|选出|给出|告诉我|"
     "identify|detect|determine|analy[sz]e|assess|evaluate|predict|rate|grade|label|tag|mark|"
     "flag|assign|choose|pick|select|check|tell( me)?|say|route|sort|group|bucket|put|find out|"
     "figure out|work out|score"},
    {"tag",
     "(标记|标注|标识|命名|输出|归类|表示|标|记|称)(为|成|作|做)|作为|叫做|打上?标签|打上(?=\\w)|"
     "(?<![目指商坐图光鼠国招投中达超])标(?=[a-z]{2,12}($|[,;、]))|"
     "(标签|标记|字段名|键名|类型名?)(名?[为是叫用]|:)"},
    {"tag_en",
     "((and )?(label|tag|mark|call|name|store|save|output|return)(l?ed|ged|d)? "
     "((it|them|this|these|those|each) )?)?(?<!such |well )as(?! well)|"
     "(and )?(label|tag|mark|call|name) (it|them)|(labell?ed|tagged)( with)?"},
    {"divide",
     "(细分|划分|区分|分类|归类|分配|分派|分流|分发|分|归|划)(为|成|到|入|给|至|进)|"
     "(放|转|派|路由)[到给至](?=[^,]{1,20}(、|{or}))"},

    // Before a list, unless every class begins with it.
    {"want", "想要?(?![^,]{1,20}(还是|、|或者?)想)"},
    {"answer", "输出|返回|回答|回复"},
    // Gives a text its class, in a rule.
    {"assign",
     "(的话|的|时)?[则就都请均]?(统一|一律)?"
     "((标记|标注|归类|判定|[归判标记算视分])(为|入|到|作|成)|"
     "(?<=[的则就都话])(算作?|选择?|{answer}|填)|(?<=[则就]|[^指]的)是|"
     "(?<=[^只仅请并]){answer}(?=[\\d\"]))|{fallback}|"
     "^{give}(?= [^,]{1,40} (if|when|for) {no_fit}$)|^(default(ing)?|fall back) to|"
     "^{by_default}|^(否则|不然)[则就]?((标记|标注|判定|[归判标记算视])[为入到作成]|为|是|选|算|{"
     "answer})?|"
     "(then )?(label|tag|mark|classify|treat)( (it|them))? as|(label|call) it|"
     "^then (use|choose|pick|answer)|^(use|choose|pick|answer)(?= (\"|{other}|none))|"
     "(goes|go|put it) (to|in|into|under)|"
     "^(otherwise|else)( (use|choose|pick|answer|output|return|(label|mark) (it )?as|label it))?|"
     "[-=]{1,2}>|→"},
    // The same after a condition, where a plainer verb is enough.
    {"give",
     "(那么?|[则就都请也先]|统一|一律|直接|默认){0,3}"
     "((标记|标注|归类|判定|[归判标记算视分当写填])[为入到作成做]|[转交派分归扔丢]给|[放转扔丢]["
     "到进]|"
     "[写填标]个(?![人体性])|(?<=[就则])说(?!明)|"
     "标记|标注|标(?![题准签的价本志语识点])|记(?![录者账忆])|归(?![还档属纳类])|算(?![法力术])|"
     "填写?|写(?!作)|选择?|{answer})(?!空|null|一[个项类种]|最)|"
     "(then |just )?((label|tag|mark|classify|treat|flag)( (it|them))?( as)?|call it|"
     "(send|route|put|file|assign)( (it|them))? (to|in|into|under)|default to|go with|"
     "(answer|reply|respond)( with)?|use|choose|pick|select|say|output|return)"
     "(?! (null|nothing|your|the (closest|best|most|nearest)))"},
    // The conditions under which a catch-all class is given.
    {"none_fits",
     "([和跟与]?(以上|上述|上面|前面|这些|这?{count}[个类种者]){1,2})?(选项|类别)?"
     "([都均皆全](不(是|属于|符合|适用|匹配|合适|相关|沾边)|对不上|没有|无关))|"
     "(不属于|不符合)(以上|上述|任何|这)[^、,的则就时]{0,6}?(?=[的则就时,]|$|{give})|"
     "(其他|其它|其余|剩下|剩余|别)(的|情况|(?=[都均]|一律|统一|[算归]))|"
     "(none|neither|nothing)( of (these|them|those|the above)| else)?"
     "( (appl(y|ies)|fits?|match(es)?))?|(it|they) (fits?|match(es)?|is|are) (none|neither)"
     "( of (these|them|those|the above))?|no \\w{1,20} (applies|fits|matches)|"
     "it (doesn't|does not) (fit|match)( any( of (these|them))?)?|(any|every)thing else|the rest"},
    {"unsure",
     "(实在)?({unsaid}|(识别|确定|区分|归类)不(出来?|了)|[看听认分判辨说拿吃搞判]{1,2}[断别辨]?不("
     "出来?|清楚?|准|了)|"
     "(无法|不能|难以|不好|没法)(判断|判定|确定|区分|分辨|识别|归类|分类)|不确定|不清楚|不明确|"
     "信息不[足够全])|((you're|you are|it's|it is) )?(unsure|not sure|uncertain|unclear|in doubt)|"
     "(you )?(can't|cannot) (tell|decide)|(it|the {text_en}) (doesn't|does not) say|"
     "(it's |it is )?not (stated|specified|clear)"},
    {"unsaid",
     "({text}{inside}?|里面)?(没有?|未)(明确)?(提[到及]|[说写讲提](清楚?|明白?)?|[注标]明)"},
    {"by_default", "(默认|兜底)的?(类别?|选项)?(就?是|[归算标记]?为|选|算|用(?!户))"},
    {"no_fit", "{none_fits}|{unsure}"},
    // Only the verb is the match, so that the condition is what stands before it.
    {"fallback",
     "^(如果|假如|要是|若|如|(and |but )?(if |when |for |with ))?{no_fit}"
     "(的话|的时候|的情况下?|的|时)?(, ?| )?"
     "\\K({give}|[都就则]是|(?<=的)是(?!指)|"
     "(?<=[的话,])(都|一律|统一|就)?[给转](?=..)|(?<=[话,])[就则](?!.{0,2}[空不])|"
     "(?<= )(is|are|as|goes to|(just )?(put|write)))"},
    // Says what a class takes in, as "甲负责乙" does.
    {"covers",
     "(?<=[^、,][^、,不否])(主要|专门|只)?"
     "(负责(?![人任方])(处理)?|涵盖|包含|适用于|对应|(?<=[部门组科]|主要|只)(处理|受理|管(?!理)))"
     "(?![、的(]|.?$|[^,]{0,30}([则就]|[归算标判记][为作入到]))|"
     "(?<= )(handles|deals with|takes care of|looks after|is responsible for|applies to)(?= )"},
    {"scale",
     "(?<![\\d.])(\\d{1,2}[星分级]?(到|至| ?[-–—~] ?| to )|between \\d{1,2} and )\\d{1,2}"
     "(星级?|分|级| stars?)?"},
    // Joins a thing to its parts: 都要有, "should include".
    {"have",
     "[都均还也则]{0,2}(需要?|要|应该?|必须)?"
     "(包括|包含|带上|附上|附带|注明|标明|[含带有](?![效限量关]))|"
     "[都均还也]{0,2}需要(?=[^的]{2})(?!{extract}|{find})|[都均还也]要(?!{extract}|{find})|"
     "(?<!who |that |which )((should|must|will) )?"
     "(has|have|includes?|contains?|needs?|consists of)"},
    // 是否, and any verb said twice around 不, unless it is a way to say please.
    {"whether",
     "(?<!还)是否|是不是|有无|([能可]否|(?<verb>[^\\x00-\\x7f])不(?=\\k<verb>))"
     "(?!.{0,2}(帮|请|麻烦|给我|把|从|告诉|{extract}|{find}))"},

    // A clause with a subject and a predicate of its own, which is about the job and names nothing.
    {"comment",
     "^(我们?|咱们?)(这边|后面|之后)?"
     "(会|将|是|在|打算|准备|[要想好](做|用|拿去|导|存|写|统计|分析))|"
     "^(这些|这批|这是|后面|后续|之后|结果|文本|数据|输入|原文|内容)[^、的]{0,6}"
     "(可能|来自|用于|用来|(?<![摘纪概主重])要(?![求点素])|会(?![议员计话])|都是|将)|"
     "^(最多|至少|不超过|限)[^、]{0,3}{count}|^一个都|^格式[为是用要按\\w]|^转换?[成为]|"
     "^原[文样](输出|返回|照)|^(直接(给|写|说|列|{answer})|严格[按遵依]|仅限|尽可能|一律|记得|"
     "最好|有几|找到几|没(提到|写)的)|^只[要取留](第一|前{count}|最)|(两者|全部?)都要$|"
     "(?<=..)(?<![的哪这])一点$|一句话|为准$|[发给]我$|(做|整理|写|列)成{format}|"
     "用(中文|英文|阿拉伯|原文)|不要{answer}|"
     "^(separate|sort|format|limit|normali[sz]e|convert) (the|them|all|any|multiple|each|by|to)|"
     "^only include|^(?!(i|we)('ll| will)( also)? (need|want))(we|i|it|they|these|this|there|you)"
     "('ll|'re|'s| will| are| is| am| may| can| comes?)|"
     "^(the|some|these|all) (\\w{1,20} )?({text_en}|{field}|results?|output) "
     "(may|might|will|can|could|comes? from)"},

    // Nouns.
    {"field",
     "信息|内容|字段|实体|要素|属性|数据|要点|详情|细节|槽位|information|info|details|fields?|"
     "entit(y|ies)|attributes|data|slots|values"},
    {"class",
     "类别|类型|分类|种类|类目|标签|选项|等级|级别|档次|程度|优先级|意图|情感|情绪|态度|倾向|"
     "极性|立场|语气|主题|话题|领域|语种|题材|体裁|维度|方面|categor(y|ies)|class(es)?|types?|"
     "labels?|tags?|options?|choices|levels?|priority|severity|urgency|intents?|intention|"
     "sentiment|emotions?|mood|tone|stance|polarity|topics?|themes?|genres?|language|buckets"},
    {"circumstance", "原因|理由|原由|缘由|目的|时间|日期|地点|方式|方法|金额|结果|次数|期限"},
    {"attribute",
     "{circumstance}|姓名|名字|名称|全称|地址|住址|电话|号码|编号|数量|价格|年龄|类型|状态|"
     "names?|titles?|dates?|times?|address(es)?|numbers?|ids?|amounts?|types?|ages?|locations?|"
     "reasons?|status"},
    {"format", "(json|csv|yaml|markdown|表格|列表|数组|字典|键值对|结构化)(数组|对象|列表)?的?"},
    // 高中低三档: classes of one character each, and their count.
    {"run_together", "[^\\x00-\\x7f、为成]{2}([两二]|[^、]三|[^、]{2}四)个?(档次?|级别?|等级)"},
    {"other", "其他|其它|其余|others?"},
};

}  // namespace xiyi::task::words
