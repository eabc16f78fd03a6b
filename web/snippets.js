// A call as source code. Each function takes {url, body, keyed, task, named}: `task` is as
// explained, and `named` is its entry in /v1/tasks, if it has one. A key itself is never written.

// Terminals and compilers act on these, or refuse them: controls, line separators and changes of
// direction.
const UNSAFE = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]/g;
// Linux takes no argument over 128 KiB, and a UTF-16 unit is at most three bytes.
const LONGEST_ARGUMENT = 40000;

const unicodeEscape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
const json = (value) => JSON.stringify(value).replace(UNSAFE, unicodeEscape);
const shellString = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const lines = (...all) => all.filter((line) => line !== false).join("\n");

export function curl({ url, body, keyed }) {
  const data = json(body);
  return lines(
    `curl ${url.includes("[") ? "-g " : ""}${shellString(url)} \\`,
    keyed && `  -H "X-API-Key: $XIYI_API_KEY" \\`,
    `  -H 'Content-Type: application/json' \\`,
    data.length > LONGEST_ARGUMENT ? `  -d @- <<'END'\n${data}\nEND` : `  -d ${shellString(data)}`,
  );
}

function pythonValue(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(pythonValue).join(", ")}]`;
  return typeof value === "object" ? `{${pythonItems(value).join(", ")}}` : json(value);
}

const pythonItems = (object) =>
  Object.entries(object).map(([key, value]) => `${json(key)}: ${pythonValue(value)}`);

export function python({ url, body, keyed }) {
  const key = keyed ? `, "X-API-Key": os.environ["XIYI_API_KEY"]` : "";
  return lines(
    "import json",
    keyed && "import os",
    "import urllib.request",
    "",
    "body = {",
    ...pythonItems(body).map((item) => `    ${item},`),
    "}",
    "request = urllib.request.Request(",
    `    ${json(url)},`,
    "    data=json.dumps(body).encode(),",
    `    headers={"Content-Type": "application/json"${key}},`,
    ")",
    "with urllib.request.urlopen(request) as reply:",
    "    answer = json.load(reply)",
    "print(json.dumps(answer, ensure_ascii=False, indent=2))",
  );
}

// JSON's escapes are C++'s too. Compilers warn of what were once trigraphs.
function cppString(text) {
  const literal = json(text).replace(/\?(?=\?)/g, "?\\");
  if (!text.includes("\0")) return literal;
  return `std::string(${literal}, ${new TextEncoder().encode(text).length})`;
}

const cppFloat = (number) => `${Number.isInteger(number) ? number.toFixed(1) : number}F`;

function cppTask({ body, task, named }) {
  if (body.labels) return `FromClassList(${cppString(body.labels)}${body.multi ? ", true" : ""})`;
  if (body.task && !named) return `FromDescription(${cppString(body.task)})`;
  const schema = named ? task : body.schema;
  if (typeof schema === "string") return `FromSchema(${cppString(schema)})`;
  const source = json(schema);
  const fitsRaw = !/\)"|\?\?/.test(source);
  return `FromSchema(${fitsRaw ? `R"(${source})"` : cppString(source)})`;
}

function cppExample({ text, label }) {
  const labels = label ? `, std::vector<std::string>{${cppString(label)}}` : "";
  return `  examples.push_back({${cppString(text)}${labels}});`;
}

const cppExamples = (examples) => [
  "  std::vector<xiyi::Example> examples;",
  ...examples.map(cppExample),
  "  options.examples = xiyi::Examples(examples);",
];

const CPP_LOOP = [
  "for (const auto& result : analyzer.Analyze(text, task, options)) {",
  `  std::cout << result.type << '\\t' << result.confidence << '\\t' << result.text << '\\n';`,
  "}",
];

export function cpp(call) {
  const several = Boolean(call.task.tasks);
  const { body, named } = call;
  const threshold = body.threshold ?? named?.threshold ?? null;
  const top = body.top ?? named?.top ?? 0;
  const { today, conversation, speaker } = { ...named, ...body };
  return lines(
    "#include <xiyi/xiyi.h>",
    "",
    "#include <iostream>",
    "",
    "int main() {",
    Boolean(named) && "  // If the named task has an adapter, give it as Config::adapter.",
    Boolean(named?.examples) && "  // Give the named task's examples as Options::examples.",
    "  xiyi::SemanticAnalyzer analyzer{xiyi::Config{}};",
    `  const std::string text = ${cppString(body.text)};`,
    several
      ? `  const auto questions = analyzer.Explain(${cppString(body.task)});`
      : `  const auto task = xiyi::Task::${cppTask(call)};`,
    "  xiyi::Options options;",
    threshold !== null && `  options.threshold = ${cppFloat(threshold)};`,
    top > 0 && `  options.top = ${top};`,
    Boolean(today) && `  options.today = ${cppString(today)};`,
    Boolean(conversation) && "  options.conversation = true;",
    Boolean(speaker) && `  options.speaker = ${cppString(speaker)};`,
    ...(body.examples ? cppExamples(body.examples) : []),
    several && "  for (const auto& [name, task] : questions) {",
    ...CPP_LOOP.map((line) => (several ? "    " : "  ") + line),
    several && "  }",
    "}",
  );
}
