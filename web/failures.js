// What has gone wrong, in the page's language. The server's own words stand beneath.

import { element } from "./dom.js";
import { say } from "./strings.js";

// The kinds of error that a user of the page meets, by the server's wording. The first that fits
// counts, and each names a sentence in strings.js.
const KINDS = [
  ["noAnalyzer", /^this server has no analyzer/],
  ["noTranslator", /^this server has no translator/],
  ["modelFailed", /^the upstream server /],
  ["late", /^the request's deadline has passed/],
  ["otherJob", /^the description was not understood: a task extracts or classifies/],
  ["notUnderstood", /^the description was not understood/],
  ["noTagger", /is in free wording, which needs the default model/],
  ["labelTwice", /is given twice/],
  ["blankLabel", /a label has a blank name/],
  ["noLabels", /a task needs at least one label/],
  ["loneCatchAll", /the catch-all class .* needs another class/],
  ["largeTask", /the task (has|is) .*(labels|levels)/],
  ["noLearning", /RexUniNLU takes no examples/],
  ["longText", /limits\.max_text_bytes/],
  ["oldWorkbook", /workbooks are not supported/],
  ["notATable", /documents are not supported|it is compressed|is an Office or zip file/],
  ["brokenWorkbook", /is not an xlsx workbook|is damaged/],
  ["wrongEncoding", /--encoding/],
  ["noColumn", /no column named|has no --column/],
  ["noRows", /has no rows of data/],
  ["largeFile", /--max-body-bytes|unpacks to more than|the file has more than/],
];

export const kindOf = (message) => KINDS.find(([, wording]) => wording.test(message))?.[0];

export function renderFailure(failure) {
  if (!failure) return [];
  const { title = "failed", message, status, id } = failure;
  // A stream has begun with 200, whatever its end.
  const facts = id && `${status === 200 ? "" : `HTTP ${status} · `}${say("requestId", id)}`;
  return [
    element("strong", "", say(title)),
    message && element("p", "", message),
    facts && element("small", "", facts),
  ].filter(Boolean);
}

// A refused description's likeliest reading, with which the server's message ends. It is taken out
// of the failure's message, since a tree shows it better.
export function takeLikeliestReading(failure) {
  const { message } = failure;
  const start = /give it as (?:a schema|a file of named tasks): (?=\{)/g;
  for (const { index, 0: words } of message.matchAll(start)) {
    try {
      const reading = JSON.parse(message.slice(index + words.length));
      failure.message = message.slice(0, index).replace(/ Word it more plainly, [^.]*$/, "");
      return reading;
    } catch {
      // The description itself may have held these words.
    }
  }
  return undefined;
}
