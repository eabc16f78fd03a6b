// Calls to the server.

import { kindOf } from "./failures.js";

// `title` names a sentence in strings.js. The message is the server's own.
export class Failure extends Error {
  constructor(title, message = "", details = {}) {
    super(message);
    Object.assign(this, { title }, details);
  }
}

const TITLES = {
  400: "badRequest",
  401: "unauthorized",
  403: "forbidden",
  404: "notFound",
  413: "tooLarge",
  429: "busy",
  503: "busy",
  504: "late",
};

// The key is never stored. `onRefusal` is called when the server wants another.
export const access = { key: "", onRefusal() {} };

export const address = (path) => new URL(path, location.origin + location.pathname).href;

// A span's value may have more digits than a double holds. It then stays as it was written.
function keepDigits(key, value, context) {
  const isLong = key.startsWith("value") && context?.source?.length > 15;
  return isLong && typeof value === "number" ? context.source : value;
}

function parse(text) {
  try {
    return JSON.parse(text, text.includes('"value":') ? keepDigits : undefined);
  } catch {
    return undefined; // Such as a proxy's error page.
  }
}

// Gives each event to `onEvent`, and returns the last one's data: "[DONE]", a file, or an error.
async function readEvents(response, signal, onEvent) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  let data = "";
  for (let piece; !(piece = await reader.read()).done && !signal?.aborted; ) {
    // Only the new piece is searched, since one event may hold a whole file.
    const lines = piece.value.split("\n");
    lines[0] = unread + lines[0];
    unread = lines.pop();
    for (const event of lines.filter(Boolean)) {
      data = event.slice("data: ".length);
      const json = parse(data);
      if (json && !json.error) onEvent(json);
    }
  }
  return data;
}

// A POST if there is a body, which is a form or goes as JSON, and otherwise a GET. Server-sent events
// go to `onEvent`. A reply that is a file is given as `blob`, and any other as `json`.
export async function call(path, body, signal, onEvent) {
  const { key } = access;
  // fetch would refuse it with the same error as for a dead server.
  if (/[^ -~]/.test(key)) {
    access.onRefusal();
    throw new Failure("unauthorized", "", { status: 401 });
  }
  // Not Authorization, which a proxy's own login may be using.
  const headers = key ? { "X-API-Key": key } : {};
  const isForm = body instanceof FormData;
  if (body && !isForm) headers["Content-Type"] = "application/json";

  const began = performance.now();
  let response, text;
  try {
    const method = body ? "POST" : "GET";
    const sent = isForm ? body : JSON.stringify(body);
    response = await fetch(address(path), { method, headers, body: sent, signal });
    const type = response.headers.get("Content-Type") ?? "";
    if (response.ok && type.startsWith("application/vnd.")) return { blob: await response.blob() };
    text = await (onEvent && response.ok ? readEvents(response, signal, onEvent) : response.text());
  } catch {
    throw new Failure("unreachable");
  }
  const roundTrip = performance.now() - began;

  const json = parse(text);
  const isFile = json?.content !== undefined;
  const ended = onEvent ? text === "[DONE]" || (isFile && !json.error) : json !== undefined;
  if (!response.ok || !ended) {
    const { status, statusText } = response;
    const cause = response.ok ? "" : statusText;
    const id = response.headers.get("X-Request-Id");
    // An incomplete translation comes with its error.
    const answer = isFile || json?.translation !== undefined ? json : undefined;
    const message = json?.error ?? cause;
    const title = answer ? "incomplete" : (kindOf(message) ?? TITLES[status] ?? "failed");
    if (status === 401) access.onRefusal();
    throw new Failure(title, message, { status, id, answer });
  }
  const server = /\btotal;dur=([\d.]+)/.exec(response.headers.get("Server-Timing"));
  return { json, roundTrip, server: server && Number(server[1]) };
}

// Returns a function that abandons the previous piece of work and gives the next one's signal.
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
