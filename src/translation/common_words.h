#pragma once

#include <string_view>

namespace xiyi::translation {

struct CommonWords {
  std::string_view code;
  std::string_view words;  // In lower case.
};

// Function words, by which an answer in the wrong language of the right script is noticed. A model
// wrote the lists.
inline constexpr CommonWords kCommonWords[] = {
    {"en",
     "the of and to a in is it you that was for on are with as i he she they be at this have from "
     "or had by not but what we can an your will has been were no do if my me so all there when "
     "how s t"},
    {"fr",
     "le la les de des du un une et est en que qui dans pour pas ne sur au aux avec ce cette il "
     "elle je vous nous sont être ou par plus se son sa ses mais à a l d n qu c j été très"},
    {"pt",
     "o a os as de do da dos das um uma e é em no na nos que não para por com se ao mais foi são "
     "ser está eu você ele ela seu sua mas ou como muito este esta isso tem"},
    {"es",
     "el la los las de del un una y es en que no para por con se al lo más fue son ser está yo su "
     "sus pero o a como muy este esta hay ha me le qué cómo puede"},
    {"it",
     "il lo la i gli le di del della dei un una e è in che non per con si al alla da nel nella "
     "sono essere io ma o a come più questo questa ha ho mi l dell anche"},
    {"de",
     "der die das den dem des ein eine einen einer und ist in im zu zum mit nicht von für auf ich "
     "sie es wir du sind wird werden war sich auch oder aber wie bei aus nach hat kann an was"},
    {"nl",
     "de het een en is in van te dat die niet voor op met ik je zijn wordt worden was er aan ook "
     "of maar hoe bij uit naar heeft kan geen dit deze om als we hij"},
    {"tr",
     "ve bir bu için ile da de değil var yok çok daha ne mi mı ben sen o olarak olan veya ama gibi "
     "en her sonra kadar ya"},
    {"vi",
     "và của là không có được cho trong một các những này với để tôi bạn đã khi người thể rất sẽ"},
    {"id",
     "yang dan di ke dari ini itu untuk dengan tidak ada adalah akan pada dalam saya anda kami "
     "atau juga sudah telah dapat bisa karena apa oleh sangat sebuah bahwa saja"},
    {"ms",
     "yang dan di ke dari ini itu untuk dengan tidak ada adalah akan pada dalam saya anda kami "
     "atau juga sudah telah dapat boleh kerana apa oleh sangat ialah bahawa sahaja daripada tiada "
     "sila"},
    {"tl",
     "ang ng mga sa na ay at si ni ako ka siya ko mo niya ito hindi para may kung ba po naman lang "
     "isang"},
    {"pl",
     "i w z na do nie się jest to że o a od po za dla jak ale czy lub przez tak co być są jestem "
     "tylko może ten tego"},
    {"cs",
     "a v s z na do se je to že o od po za pro jak ale nebo není jsou jsem být byl by co jako "
     "který které při už jen nelze"},
    {"sk",
     "a v s z na do sa je to že o od po za pre ako ale alebo nie sú som byť bol by čo ktorý ktoré "
     "pri už len"},
    {"sl",
     "in v s z na do se je to da za od po pri kot ali ni so sem biti bi kaj ki tudi lahko ne"},
    {"hr",
     "i u s sa na do se je to da za od po kao ili nije su sam biti bi što koji koje ali može ne"},
    {"ro",
     "și în de la cu pe un o nu este sunt să se că din pentru care mai sau a al ale fost acest "
     "această"},
    {"hu", "a az és egy nem van hogy is meg de ez azt vagy csak már még volt nincs kell lehet én"},
    {"fi",
     "ja on ei se että oli ovat ole tai kun mutta jos myös tämä minä hän kanssa voi vain kuin"},
    {"et", "ja on ei see et oli ole või kui aga ka mis ma ta ning pole saab ainult kas"},
    {"sv",
     "och i att det som en ett på är av för med till den har de inte om jag du kan var eller från "
     "ska"},
    {"da",
     "og i at det som en et på er af for med til den har de ikke om jeg du kan var eller fra skal "
     "blev ud hvad"},
    {"nb",
     "og i å at det som en et på er av for med til den har de ikke om jeg du kan var eller fra "
     "skal ble ut hva"},
    {"ca",
     "el la els les de del un una i és en que no per amb es al més són ser està però o a com "
     "aquest aquesta ha l d s"},
    {"af",
     "die n en is in van te dat nie vir op met ek jy het word was aan ook of maar hoe sal kan wat "
     "om"},
    {"lt", "ir yra kad su iš į ne bet tai kaip arba buvo aš jis nėra apie"},
    {"lv", "un ir ka ar no uz par nav bet tas kā vai bija es lai kas"},
    {"sq", "të e në dhe një i me për nuk është që nga së ka më"},
    {"sw", "na ya wa kwa ni za katika la cha kuwa hii kama lakini au sana"},
    {"ru",
     "и в не на что с по как это он она я вы мы к из у за от для но или был быть при его все так "
     "если только нет"},
    {"uk",
     "і й в у не на що з по як це він вона я ви ми до із за від для але або був бути при його та "
     "якщо є немає"},
    {"bg", "и в не на че с по като това той аз да се е са от за към или но ще може няма при"},
    {"sr", "и у не на да с са по као то он ја се је су од за из или али ће може није који"},
    {"mk", "и во не на да со по како тоа тој јас се е од за или но ќе може нема што"},
    {"ar", "في من على إلى أن عن مع هذا هذه لا ما هو هي التي الذي كان أو لم قد غير"},
    {"fa", "در به از که را این با است برای آن یک من ما می نمی شد شده یا تا نیست"},
    {"ur", "کے کی کا میں ہے ہیں سے کو اور پر یہ نے نہیں کہ ایک آپ"},
    {"hi", "है हैं के की का में से को और पर यह ने नहीं कि एक आप लिए"},
    {"mr", "आहे आहेत आणि या हे ही नाही मी एक तुम्ही व करा मध्ये किंवा"},
    {"ne", "छ छन् र यो हो छैन म एक तपाईं लागि पनि गर्न भएको वा"},
};

}  // namespace xiyi::translation
