// Every sentence of the page, in English and Chinese.

import { WORKBENCH_STRINGS } from "./workbench/strings.js";

const STRINGS = {
  ...WORKBENCH_STRINGS,

  otherLanguage: ["中文", "English"],
  dark: ["Dark", "深色"],
  light: ["Light", "浅色"],
  keyNeeded: ["This server needs an API key", "此服务需要 API 密钥"],
  useKey: ["Use key", "使用密钥"],

  tabs: ["What to do", "功能"],
  workbenchTab: ["Workbench", "工作台"],
  analysisTab: ["One text", "单条文本"],
  translationTab: ["Translate", "翻译"],

  noAnalyzer: ["Analysis is not turned on", "分析功能尚未开启"],
  analyzerOff: [
    "This server has no model that takes tasks. Ask whoever runs it to start it with --model default and without --no-analyzer, and then reload this page.",
    "此服务没有加载能执行任务的模型。请管理员加上 --model default、去掉 --no-analyzer 后重新启动，然后刷新本页。",
  ],
  noTranslator: ["Translation is not turned on", "翻译功能尚未开启"],
  translatorOff: [
    "Translation has a model of its own. Ask whoever runs this server to start it as below, and then reload this page. The model is downloaded at the first start.",
    "翻译需要单独的模型。请管理员用下面的命令启动服务，然后刷新本页。首次启动时会自动下载模型。",
  ],
  translatorElsewhere: [
    "Or, if the model already runs on another server:",
    "如果翻译模型已在其他服务器上运行：",
  ],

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

  input: ["What to translate", "翻译内容"],
  files: ["Files", "文件"],
  dropFiles: ["Drop documents, subtitles or files of strings here", "把文档、字幕或界面文案文件拖到这里"],
  chooseFiles: ["Choose files", "选择文件"],
  bilingual: ["Bilingual subtitles, with the original under the translation", "双语字幕（译文下方保留原文）"],
  filesIdle: ["Each file can be downloaded here when it is translated.", "文件翻译完成后，可以在这里下载。"],
  filesDone: ["{} of {1} translated", "已翻译 {} / {1} 个"],
  stopAll: ["Stop all", "全部停止"],
  file_ready: ["Choose a language, and press Translate", "选好语言后点击“翻译”"],
  file_queued: ["Waiting", "排队中"],
  file_running: ["Starting", "正在开始"],
  file_stopped: ["Stopped", "已停止"],
  file_failed: ["Not translated", "未能翻译"],
  passagesDone: ["{} of {1} passages", "已完成 {} / {1} 段"],
  fileDone: ["{} passage[s] · {1}", "共 {} 段 · {1}"],
  fileWarning: ["Warning", "注意"],
  noteCount: ["{} place[s] to check", "{} 处需要核对"],
  line: ["Line {}", "第 {} 行"],
  fileStart: ["The start", "文件开头"],
  // In English the server's own words stand.
  note_term_missed: ["", "译文没有用上术语表中的译法。"],
  note_tags_mended: ["", "模型放错了标记或占位符，已自动修复。"],
  note_repetition: ["", "模型开始重复，已被中止。"],
  note_cut_short: ["", "这一段没有译完。"],
  note_untranslated: ["", "这一段没有译出，保留了原文。"],
  note_context_cut: ["", "上下文过长，模型只看到了结尾部分。"],
  note_wrong_script: ["", "这一段的译文大多不是目标语言的文字。"],
  noFiles: ["Add a file first.", "请先添加文件。"],
  unreadableFile: [
    "This is a folder, or the file has changed since it was added. Add the file again.",
    "这是文件夹，或文件在添加后已被改动。请重新添加文件。",
  ],
  otherFormat: ["This kind of file cannot be translated.", "不支持翻译这种文件。"],
  otherEncoding: [
    "The characters cannot be read. Choose the file's encoding below.",
    "文字无法识别。请在下方选择文件的编码。",
  ],
  brokenFile: [
    "The file is damaged, has a password, or is not what its name says.",
    "文件已损坏、设有密码，或内容与扩展名不符。",
  ],
  largeDocument: [
    "The file, or the glossary, is too large. Split it into smaller ones.",
    "文件或术语表过大，请拆分后再试。",
  ],
  modelFailed: ["The server that runs the model has failed.", "运行模型的上游服务出错。"],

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
  forbidden: ["The server's settings do not allow this.", "服务的设置不允许此操作。"],
  notFound: ["This server does not offer that.", "此服务未提供该功能。"],
  tooLarge: ["The file, text or task is too large.", "文件、文本或任务过大。"],
  busy: ["The server is busy. Try again shortly.", "服务繁忙，请稍后重试。"],
  late: ["The request ran out of time.", "请求超时。"],
  incomplete: ["The translation is incomplete.", "译文不完整。"],
  failed: ["The request failed.", "请求失败。"],
  notUnderstood: [
    "That description was not understood. Try naming the classes, or the things to find.",
    "没能理解这段描述。请直接列出有哪些类别，或要提取哪些内容。",
  ],
  otherJob: [
    "xiyi sorts texts into classes and finds things in them. It cannot do all that this asks.",
    "析译只能分类和提取，描述中的部分要求无法完成。",
  ],
  noTagger: [
    "This server reads only plain wordings, such as “Classify as A, B or C”.",
    "此服务只能理解规整的写法，例如“分类为：甲、乙、丙”。",
  ],
  labelTwice: ["Two labels side by side have the same name.", "同一层级有两个标签重名。"],
  blankLabel: ["A label has no name yet.", "有标签还没有填写名称。"],
  noLabels: ["A question needs at least one label.", "每个问题至少需要一个标签。"],
  loneCatchAll: ["A catch-all needs another class beside it.", "兜底类别之外至少还要有一个类别。"],
  largeTask: ["The task has too many labels or levels.", "任务的标签或层级太多。"],
  noLearning: [
    "This server's model does not learn from corrections.",
    "此服务所用的模型不能从修正中学习。",
  ],
  longText: ["The text is too long.", "文本过长。"],
  oldWorkbook: [
    "This kind of workbook cannot be read. Save it as .xlsx or CSV first.",
    "无法读取这种表格，请先另存为 .xlsx 或 CSV。",
  ],
  notATable: [
    "This is not a file of rows. Choose an .xlsx, CSV, TSV, JSON Lines or text file.",
    "这不是表格文件。请选择 .xlsx、CSV、TSV、JSON Lines 或纯文本文件。",
  ],
  brokenWorkbook: [
    "The workbook is damaged or has a password. Open it in Excel, and save it again without one.",
    "工作簿已损坏或设有密码。请用 Excel 打开，去掉密码后重新保存。",
  ],
  wrongEncoding: [
    "The characters cannot be read. Choose another encoding, or save the file as .xlsx.",
    "文字无法识别。请换一种编码，或将文件另存为 .xlsx。",
  ],
  noColumn: ["The sheet does not have that column.", "表格中没有这一列。"],
  noRows: ["There are no rows to analyse.", "没有可分析的行。"],
  largeFile: ["The file is too large. Split it into smaller ones.", "文件过大，请拆分后再试。"],
  requestId: ["Request {}", "请求编号 {}"],
};

export const isChinese = () => document.documentElement.lang.startsWith("zh");

export const knows = (key) => Object.hasOwn(STRINGS, key);

// {} stands for the first value, and {1} and {2} for the next. [s] is dropped if the first is 1.
export const say = (key, ...values) =>
  STRINGS[key][isChinese() ? 1 : 0]
    .replaceAll("[s]", values[0] === 1 ? "" : "s")
    .replace(/\{(\d?)\}/g, (_, place) => values[Number(place)].toLocaleString("en"));
