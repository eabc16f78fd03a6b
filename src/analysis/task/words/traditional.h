#pragma once

#include <algorithm>
#include <string_view>

namespace xiyi::task::words {

// The traditional forms of the characters in this folder, as ICU's Hant-Hans transform maps them.
inline constexpr std::u32string_view kTraditional =
    U"丟並乾佈併來侷係俱個們備傢傾僅價億儘優兒內兩別則剋創劃劇動務勞匯區參員問喫單喲嗎噸噹嚮嚴國圍"
    U"圖埰報場壞夠奬學實寫尅將專尋對導屜層屬師帶幫幹幾庫廠廢廻張彆彙後徑從復態憑憶應戶採揀換揮搆撈"
    U"擇據擷數斷於時曏書會東條業極構標樣機檔檢檯欵歲歸氣決沒況測準溫潛潤為無煉煙煩爲狀獎獲現當發盡"
    U"眞眾瞭確碼種稱積穫筆箇節範篩簽籤紀約紋納級細組結給統綫維綵緒線緣編緩緻總繫續罰羅義聞聯職聽臨"
    U"臺與舉菓菸萬著葯蒐蓆蓋蔴藥處號衆術裏裡製複覈規視親計託記訪設許訴診註評詞詢試話該詳誌認語說説"
    U"誰談請論諧諸講謝識譯議讀讓負貨責貶費貼資賬賸贈跼蹤軍較載輛輪輸轉迴這連週進遊過達遠適選遺還邊"
    U"郵鄰醫釋針錄錯録錶鍊鍵鍾鐘鑑鑒長門開間関閱閲關陽隨隻雜難電項順須預領頭題額類顧顯颱飽餘餽饋駕"
    U"體髮鬚麯麵麼麽點齡齣";
inline constexpr std::u32string_view kSimplified =
    U"丢并干布并来局系具个们备家倾仅价亿尽优儿内两别则克创划剧动务劳汇区参员问吃单哟吗吨当向严国围"
    U"图采报场坏够奖学实写克将专寻对导屉层属师带帮干几库厂废回张别汇后径从复态凭忆应户采拣换挥构捞"
    U"择据撷数断于时向书会东条业极构标样机档检台款岁归气决没况测准温潜润为无炼烟烦为状奖获现当发尽"
    U"真众了确码种称积获笔个节范筛签签纪约纹纳级细组结给统线维彩绪线缘编缓致总系续罚罗义闻联职听临"
    U"台与举果烟万着药搜席盖麻药处号众术里里制复核规视亲计托记访设许诉诊注评词询试话该详志认语说说"
    U"谁谈请论谐诸讲谢识译议读让负货责贬费贴资账剩赠局踪军较载辆轮输转回这连周进游过达远适选遗还边"
    U"邮邻医释针录错录表炼键钟钟鉴鉴长门开间关阅阅关阳随只杂难电项顺须预领头题额类顾显台饱余馈馈驾"
    U"体发须曲面么么点龄出";

static_assert(kTraditional.size() == kSimplified.size() && std::ranges::is_sorted(kTraditional));

}  // namespace xiyi::task::words
