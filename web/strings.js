// Every sentence of the page, in English and Chinese.

const STRINGS = {
  tagline: ["Say what you want from a text. No training data.", "说出需求，即得结果，无需训练数据"],
  otherLanguage: ["中文", "English"],
  dark: ["Dark", "深色"],
  light: ["Light", "浅色"],
  keyNeeded: ["This server needs an API key", "此服务需要 API 密钥"],
  useKey: ["Use key", "使用密钥"],

  tabs: ["What to do", "功能"],
  analysisTab: ["Analyse", "分析"],
  translationTab: ["Translate", "翻译"],

  examples: ["Examples", "示例"],
  exampleMinutes: ["Minutes", "会议纪要"],
  exampleRefund: ["Refund", "退款原因"],
  exampleTicket: ["Ticket routing", "工单分派"],
  exampleTopics: ["Topics", "话题标签"],
  examplePeople: ["People", "人物关系"],
  exampleChat: ["Live chat", "客服对话"],

  text: ["Text", "文本"],
  task: ["Task", "任务"],
  taskForm: ["Form of the task", "任务的写法"],
  modeTask: ["Description", "描述"],
  modeLabels: ["Classes", "类别"],
  modeSchema: ["Schema", "Schema"],
  modeNamed: ["Named", "预设"],
  taskHint: [
    "In plain Chinese or English, say what to extract or how to classify.",
    "用中文或英文说明要提取什么，或如何分类。",
  ],
  labelsHint: [
    "Commas separate classes. Brackets explain one, and > leads to a subclass.",
    "用逗号分隔类别，括号内写说明，用 > 引出子类。",
  ],
  schemaHint: [
    "A JSON tree of labels. A value is null, a description, or further labels.",
    "JSON 形式的标签树，值可以是 null、说明或下一级标签。",
  ],
  namedHint: ["Tasks that the server read from --tasks.", "服务通过 --tasks 加载的任务。"],
  noNamed: [
    "This server has no named tasks. Start it with --tasks FILE to add some.",
    "此服务没有预设任务，可在启动时用 --tasks FILE 添加。",
  ],

  understood: ["Understood as", "任务理解为"],
  extract: ["Extract these labels", "提取以下标签"],
  chooseOne: ["Choose one class", "选出一个类别"],
  chooseAny: ["Choose any number of classes", "选出任意多个类别"],
  catchAll: ["if nothing else fits", "兜底"],
  more: ["and {} more", "另有 {} 项"],

  labelled: ["Your own examples", "你的标注样例"],
  labelledHint: [
    "Optional. One a line, as text = class. Columns pasted from a spreadsheet do too.",
    "可选。每行一条，写作“文本 = 类别”，也可以直接粘贴表格中的两列。",
  ],
  byExample: ["This text is one of the examples.", "此文本就是其中一条样例。"],
  byUpstream: ["The upstream model gave this answer.", "此结果由上游模型给出。"],
  unconfirmed: ["Unconfirmed: {}", "未经确认：{}"],
  nearest: ["Nearest examples", "最相近的样例"],

  threshold: ["Threshold", "阈值"],
  auto: ["auto", "默认"],
  today: ["Today", "今天是"],
  conversation: ["Conversation", "对话"],
  speaker: ["Speaker", "说话人"],
  anyone: ["anyone", "不限"],
  multi: ["Several classes", "多选"],
  rivals: ["Runners-up", "显示候选"],
  run: ["Run", "运行"],

  results: ["Results", "结果"],
  idle: ["Choose an example, or run a text of your own.", "选择示例，或输入自己的文本后运行。"],
  noSpans: [
    "Nothing was found. Try a lower threshold or another wording.",
    "没有找到结果，可以调低阈值或换一种说法。",
  ],
  noClass: ["No class reached the threshold.", "没有类别达到阈值。"],
  chosen: ["chosen", "已选中"],
  server: ["Server {} ms", "服务端 {} ms"],
  roundTrip: ["Round trip {} ms", "往返 {} ms"],

  from: ["From", "原文语言"],
  to: ["Into", "译为"],
  detect: ["Detect", "自动检测"],
  markup: ["Markup", "文本格式"],
  plain: ["Plain", "纯文本"],
  glossary: ["Glossary", "术语表"],
  glossaryHint: [
    "One a line, as term = translation. Columns pasted from a spreadsheet do too.",
    "每行一条，写作“术语 = 译文”，也可以直接粘贴表格中的两列。",
  ],
  context: ["Context", "上下文"],
  contextHint: [
    "A topic, or what was said before. The model reads it and does not translate it.",
    "话题或前文，供模型参考，不会被翻译。",
  ],
  translation: ["Translation", "译文"],
  translationIdle: ["The translation appears here as it is made.", "译文会边生成边显示在这里。"],
  translatedFrom: ["From {}", "原文为{}"],
  firstText: ["First text {} ms", "首字 {} ms"],
  badTerm: ["A line of the glossary is not term = translation.", "术语表中有一行不是“术语 = 译文”。"],

  call: ["This call", "本次调用"],
  reply: ["Reply", "响应"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  selected: ["Press Ctrl+C", "请按 Ctrl+C"],

  noText: ["Write a text first.", "请先输入文本。"],
  noTask: ["Give a task first.", "请先填写任务。"],
  taskGone: ["The server no longer has this task.", "服务上已没有此任务。"],
  unreachable: ["The server cannot be reached.", "无法连接到服务。"],
  badRequest: ["This task or request cannot be used.", "无法使用此任务或请求。"],
  unauthorized: ["Enter a valid API key above.", "请在上方输入有效的 API 密钥。"],
  notFound: ["This server does not offer that.", "此服务未提供该功能。"],
  tooLarge: ["The text or the task is too large.", "文本或任务过大。"],
  busy: ["The server is busy. Try again shortly.", "服务繁忙，请稍后重试。"],
  late: ["The request ran out of time.", "请求超时。"],
  incomplete: ["The translation is incomplete.", "译文不完整。"],
  failed: ["The request failed.", "请求失败。"],
  requestId: ["Request {}", "请求编号 {}"],
};

export const isChinese = () => document.documentElement.lang.startsWith("zh");

export const say = (key, value) => STRINGS[key][isChinese() ? 1 : 0].replace("{}", () => value);
