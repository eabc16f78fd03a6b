#pragma once

#include <string_view>

#include "xiyi/task.h"

// The words by which a label's wording implies a type. Each list is parted by |, in lower case and
// simplified characters.
namespace xiyi::analysis::type_words {

struct TypeWords {
  ValueType type;
  // The type's usual names. With a role before them they are heads too.
  std::string_view names;
  // Other last words that imply the type.
  std::string_view heads;
  // Usual names that imply it only when they are the whole wording.
  std::string_view alone;
  // Usual names that imply nothing, for a label that is given the type.
  std::string_view loose;
};

// The longest word that fits wins, so those of kText are exceptions to the others.
inline constexpr TypeWords kTypeWords[] = {
    {ValueType::kText, "",
     "打电话|接电话|通电话|微信账号|社交账号|抖音账号|微博账号|支付宝账号|登录账号|游戏账号|"
     "字符编码|视频编码|up to date|out of date|source code",
     "", ""},
    {ValueType::kMobile,
     "手机号|手机号码|移动电话|行动电话|手提电话|mobile number|mobile phone number|cell number|"
     "cell phone number|cellphone number|mobile no",
     "人手机|联系手机|预留手机|contact mobile|customer mobile", "mobile|mobile phone|cell phone",
     "手机"},
    {ValueType::kPhone,
     "电话|电话号|电话号码|联系号码|联络号码|phone number|telephone number|telephone|phone no|tel|"
     "contact number",
     "座机|座机号|座机号码|固话|热线|热线号码|传真|传真号|传真号码|来电号码|回电号码|fax|fax "
     "number|"
     "hotline|landline|contact phone|customer phone|recipient phone|sender phone|home phone|"
     "work phone|office phone",
     "phone", "号码|联系方式"},
    {ValueType::kIdNumber,
     "身份证号|身份证号码|身分证号|身分证号码|身份号码|id card number|id card no|identity card "
     "number",
     "人身份证", "身份证|id card", "证件号|证件号码|id|id number"},
    {ValueType::kBankCard, "银行卡号|银行卡号码|银行卡卡号|bank card number",
     "信用卡号|信用卡卡号|储蓄卡号|借记卡号|收款卡号|付款卡号|退款卡号|credit card number|"
     "debit card number",
     "银行卡|bank card", "卡号|card|card number"},
    {ValueType::kEmail,
     "邮箱|邮箱地址|邮箱号|邮箱账号|电子邮箱|电子信箱|邮件地址|电子邮件地址|电邮|电邮地址|"
     "email地址|"
     "email address|e mail address",
     "人email|contact email|customer email|sender email|recipient email|work email|user email",
     "电子邮件|email|e mail", "邮件|mail"},
    {ValueType::kUrl, "网址|链接|链接地址|网页链接|网站地址|url|web address|hyperlink", "", "",
     "网站|link|website"},
    {ValueType::kPlate,
     "车牌|车牌号|车牌号码|号牌号码|license plate|licence plate|plate number|number plate|"
     "license plate number|licence plate number",
     "", "", "牌照|plate"},
    {ValueType::kCreditCode,
     "统一社会信用代码|社会信用代码|信用代码|税号|纳税人识别号|credit code|social credit code|"
     "unified social credit code|uscc",
     "", "", "tax id|tax number"},
    {ValueType::kCode, "",
     "单号|单号码|订单号|编号|账号|帐号|卡号|流水号|序列号|工号|学号|货号|批号|批次号|票号|票号码|"
     "快递号|航班号|车次|交易号|会员号|证件号|证件号码|护照号|护照号码|车架号|qq号|验证码|取件码|"
     "邮编|邮政编码|商品编码|发票代码|股票代码|订单id|order number|order no|order id|"
     "tracking number|tracking no|invoice number|invoice no|serial number|account number|"
     "ticket number|ticket id|flight number|policy number|reference number|passport number|"
     "transaction id|card number|id number|zip code|postal code|verification code",
     "", ""},
    {ValueType::kAmount, "金额|钱数|amount of money|monetary amount",
     "价格|价钱|单价|总价|售价|原价|现价|报价|定价|票价|房价|差价|成交价|总额|余额|税额|销售额|"
     "营业额|交易额|成交额|运费|邮费|快递费|配送费|手续费|服务费|维修费|物业费|停车费|学费|保费|"
     "总费用|押金|定金|订金|租金|月租|房租|违约金|赔偿金|保证金|本金|首付|尾款|预算|注册资本|"
     "price|subtotal|refund amount|total amount|payment amount|paid amount|claimed amount|"
     "claim amount|loan amount|invoice amount|order amount|tax amount|amount due|amount paid|"
     "total cost|shipping cost|shipping fee|service fee|late fee|monthly rent",
     "amount|money", ""},
    {ValueType::kNumber, "", "数量|人数|件数|个数|次数|份数|台数|张数|quantity|qty|headcount", "",
     ""},
    {ValueType::kDate, "日期|年月日|date", "截止日|到期日|生效日|签订日|交付日|生日|birthday|dob",
     "", ""},
    // Most other words before 时间 may name a length of time or a schedule.
    {ValueType::kTime, "时间点|日期时间|date time|datetime|timestamp",
     "到店时间|到达时间|抵达时间|出发时间|开始时间|结束时间|截止时间|下单时间|付款时间|支付时间|"
     "发货时间|送达时间|收货时间|签收时间|预约时间|发生时间|案发时间|事发时间|事故时间|入住时间|"
     "退房时间|起飞时间|降落时间|发车时间|创建时间|提交时间|签订时间|签约时间|成立时间|出生时间|"
     "发布时间|开会时间|会议时间|面试时间|上门时间|取件时间|入职时间|离职时间|入院时间|出院时间|"
     "购买时间|申请时间|报修时间|来电时间|转账时间|集合时间|到期时间|生效时间|start time|end time|"
     "arrival time|departure time|meeting time|appointment time|pickup time|check in time|"
     "check out time",
     "时间|time", ""},
};

// Before a usual name, these give it no role.
inline constexpr std::string_view kNoRole =
    "联系|联络|所有|所有的|全部|全部的|具体|完整|完整的|文中的|文本中的|出现的|提到的|居民|公民|"
    "contact|the|a|an|all|all the|any|every|full";

// A wording that holds one of these asks a question, or for several things.
inline constexpr std::string_view kQuestionOrList =
    "?|什么|多少|哪|吗|是否|有无|有没有|为何|如何|怎|几|、|,|;|/|&|和|或|及|与|what|when|which|who|"
    "why|how|where|whether|is|are|does|did|and|or";
// Words in which 和, 及 and 与 join nothing.
inline constexpr std::string_view kNotConjunctions = "涉及|参与|和解|及格|总和|赠与";

// The head of "date of birth" stands before these.
inline constexpr std::string_view kPrepositions =
    " of | for | to | in | on | from | with | at | by ";
// In a bracket after 时间, these make it a length of time.
inline constexpr std::string_view kLengthsOfTime =
    "分钟|小时|秒|天|时长|minutes|hours|seconds|days";

// The traditional characters of all these words, each followed by its simplified form.
inline constexpr std::u32string_view kTraditionalOfTypeWords =
    U"電电話话號号碼码機机聯联繫系係系絡络動动預预熱热線线傳传來来證证銀银儲储記记郵邮網网鏈链頁页"
    U"車车"
    U"統统會会稅税納纳識识別别單单訂订編编賬账帳帐學学貨货遞递員员護护驗验發发額额錢钱價价總总現现"
    U"報报餘余銷销營营業业運运費费續续務务維维違违約约賠赔償偿註注冊册資资數数個个張张臺台簽签時时"
    U"間间點点達达開开結结飛飞創创佈布議议麵面試试門门職职離离購购買买請请轉转錄录遊游戲戏視视頻频"
    U"寶宝體体麼么嗎吗無无沒没為为幾几與与參参贈赠鐘钟長长";

}  // namespace xiyi::analysis::type_words
