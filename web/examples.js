// Invented texts. `name` is a key of strings.js, and `mode` the form of the task.

export const EXAMPLES = [
  {
    name: "exampleMinutes",
    text:
      "会议决定，新版结算系统推迟到四月上线。请周敏在3月8日前核对华东仓的库存。" +
      "陈立群需在下周五前提交压测报告。",
    mode: "task",
    task: "提取会议决定和待办事项，以及每个待办事项的负责人和截止日期",
  },
  {
    name: "exampleRefund",
    text: "上周买的电饭煲，内胆涂层掉了一大块，不想换货了，请直接退款。",
    mode: "task",
    task: "提取商品和退款原因",
  },
  {
    name: "exampleTicket",
    text: "鞋子小了一码，想换成42码的，运费谁出？",
    mode: "labels",
    task: "物流（延误、丢件）,售后>退货,售后>换货,售后>维修,发票,其他",
  },
  {
    name: "exampleTopics",
    text: "市里今年将新建十二所小学，并把更多慢性病用药纳入医保报销。",
    mode: "labels",
    task: "教育,医疗,住房,交通,环保",
    multi: true,
  },
  {
    name: "examplePeople",
    text: "澄海科技董事长林晓舟昨天在杭州发布了新品。Northwind的工程师Maria Keller专程从柏林赶来。",
    mode: "schema",
    task: '{"人物": {"职位": null, "所在公司": null}, "城市": null}',
  },
  {
    name: "exampleChat",
    text:
      "客户：空调不制冷，想约个师傅\n客服：上门费八十元，您哪天方便\n" +
      "客户：下周三吧，手机 139 0000 1234",
    mode: "task",
    task: "提取上门费、预约日期和手机号",
    conversation: true,
    today: "2025-06-05",
  },
];
