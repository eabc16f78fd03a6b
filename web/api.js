// Calls to the server.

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
  404: "notFound",
  413: "tooLarge",
  429: "busy",
  503: "busy",
  504: "late",
};

export const address = (path) => new URL(path, location.origin + location.pathname).href;

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // Such as a proxy's error page.
  }
}

// Gives each event to `onEvent`, and returns the last line's data: "[DONE]", or else an error.
async function readEvents(response, signal, onEvent) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  let data = "";
  for (let piece; !(piece = await reader.read()).done && !signal?.aborted; ) {
    const events = (unread + piece.value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      data = event.slice("data: ".length);
      const json = parse(data);
      if (json && !json.error) onEvent(json);
    }
  }
  return data;
}

// A POST if there is a body, and otherwise a GET. Server-sent events go to `onEvent`.
export async function call(path, { body, key, signal, onEvent }) {
  // fetch would refuse it with the same error as for a dead server.
  if (/[^ -~]/.test(key)) throw new Failure("unauthorized", "", { status: 401 });
  // Not Authorization, which a proxy's own login may be using.
  const headers = key ? { "X-API-Key": key } : {};
  if (body) headers["Content-Type"] = "application/json";

  const began = performance.now();
  let response, text;
  try {
    const method = body ? "POST" : "GET";
    response = await fetch(address(path), { method, headers, body: JSON.stringify(body), signal });
    text = await (onEvent && response.ok ? readEvents(response, signal, onEvent) : response.text());
  } catch {
    throw new Failure("unreachable");
  }
  const roundTrip = performance.now() - began;

  const json = parse(text);
  if (!response.ok || (onEvent ? text !== "[DONE]" : json === undefined)) {
    const { status, statusText } = response;
    const cause = response.ok ? "" : statusText;
    const id = response.headers.get("X-Request-Id");
    // An incomplete translation comes with its error.
    const answer = json?.translation === undefined ? undefined : json;
    const title = answer ? "incomplete" : (TITLES[status] ?? "failed");
    throw new Failure(title, json?.error ?? cause, { status, id, answer });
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
