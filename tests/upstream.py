"""An OpenAI-compatible server on loopback, in place of one that runs HY-MT or a chat model.

    with Upstream(upper) as upstream:
        xiyi.run("translate", "hello", "--to", "zh", "--upstream", upstream.url)
        assert upstream.calls[0].source == "hello"

A model is a function from a Call to its answer: a string, or an iterator of strings that are
streamed as they come. It may raise Refusal.
"""

import contextlib
import itertools
import json
import random
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TAG = re.compile(r"(</?s\d+/?>)")
TARGET = re.compile(r"(?:翻译为|翻译成(?! )) ?([^，。\n]+)[，。]|(?:text|segment) into ([^.,\n]+)")


@dataclass
class Call:
    prompt: str
    source: str  # A passage is one line, and the last of every prompt.
    target: str | None  # The language, as the prompt names it.
    attempt: int  # From 1, among the calls with this source.
    body: dict
    headers: dict  # Names are in lower case.

    @property
    def text(self):
        """What a second opinion is asked about."""
        return json.loads(self.prompt)["text"]


class Refusal(Exception):
    """Answered with this HTTP status. Once a stream has begun, the connection is dropped."""

    def __init__(self, status=500, message="the model is out of order"):
        super().__init__(message)
        self.status = status


def echo(call):
    return call.source


def upper(call):
    """Changes the words, and leaves each tag in its place."""
    return "".join(part if TAG.fullmatch(part) else part.upper() for part in TAG.split(call.source))


def wreck_tags(call):
    """As `upper`, but drops, repeats, reorders and invents tags, always alike for one source."""
    chance = random.Random(call.source)
    parts = TAG.split(upper(call))
    tags = parts[1::2]
    chance.shuffle(tags)
    invented = ["<s99>", "</s98>", "<s97/>"]
    parts[1::2] = [chance.choice(["", tag, tag * 2, tag + chance.choice(invented)]) for tag in tags]
    return "".join(parts) + chance.choice(invented) * bool(tags)


def loop(call):
    """Repeats itself until `max_tokens`, or until the client leaves."""
    return itertools.chain([upper(call)], itertools.repeat(" and so on"))


def opinion(answer):
    """Gives a second opinion: `answer` as JSON, or what it returns for the text."""

    def reply(call):
        return json.dumps(answer(call.text) if callable(answer) else answer, ensure_ascii=False)

    return reply


def slow(seconds, model=echo):
    def answer(call):
        time.sleep(seconds)
        return model(call)

    return answer


def failing(status=500, times=None, model=echo):
    """Refuses the first `times` calls for each source, or all."""

    def answer(call):
        if times is None or call.attempt <= times:
            raise Refusal(status)
        return model(call)

    return answer


class Upstream:
    """`url` ends in /v1. `model` may be replaced at any time. `key` is demanded if it is given."""

    def __init__(self, model=echo, names=("tencent/Hy-MT2-1.8B",), key=None, port=0):
        self.model, self.names, self.key = model, names, key
        self.context = 1 << 20  # In tokens. The rest of a prompt is dropped without a word.
        self.calls = []
        self.active = 0
        self.most_at_once = 0
        self.abandoned = 0  # Answers that the client left before their end.
        self._attempts = {}
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.upstream = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def prompts(self):
        return [call.prompt for call in self.calls]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @contextlib.contextmanager
    def _counted(self, body, headers):
        prompt = body["messages"][-1]["content"]
        instruction, _, source = prompt.rstrip("\n").rpartition("\n")
        if _wants_target_tags(prompt):
            source = source.removeprefix("<source>").removesuffix("</source>")
        named = TARGET.findall(instruction)
        with self._lock:
            attempt = self._attempts[source] = self._attempts.get(source, 0) + 1
            target = "".join(named[-1]) if named else None
            call = Call(prompt, source, target, attempt, body, headers)
            self.calls.append(call)
            self.active += 1
            self.most_at_once = max(self.most_at_once, self.active)
        try:
            yield call
        except ConnectionError:
            with self._lock:
                self.abandoned += 1
            raise
        finally:
            with self._lock:
                self.active -= 1


def _wants_target_tags(prompt):
    return "<target>str</target>" in prompt


def _choices(model, call):
    """(text, finish_reason). A token is four characters of a string, or an iterator's item."""
    answer = model(call)
    pieces = re.findall(r".{1,4}", answer, re.DOTALL) if isinstance(answer, str) else answer
    if _wants_target_tags(call.prompt):
        pieces = itertools.chain(["<target>"], pieces, ["</target>"])
    for count, piece in enumerate(pieces):
        if count == call.body.get("max_tokens", 4096):
            yield "", "length"
            return
        yield piece, None
    yield "", "stop"


def _usage(call, choices, context):
    prompt_tokens = min(len(call.prompt) // 4 + 1, context)
    counts = {"prompt_tokens": prompt_tokens, "completion_tokens": choices - 1}
    return {**counts, "total_tokens": sum(counts.values())}


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        if self.admits("/v1/models"):
            models = [{"id": name, "object": "model"} for name in self.server.upstream.names]
            self.reply(200, {"object": "list", "data": models})

    def do_POST(self):
        upstream = self.server.upstream
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.admits("/v1/chat/completions"):
            return
        if body.get("model") not in upstream.names:
            return self.refuse(404, f"The model `{body.get('model')}` does not exist.")
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.streaming = False
        try:
            # A call stops counting before its last bytes go, or the next could overlap it.
            with upstream._counted(body, headers) as call:
                answer = self.stream if body.get("stream") else self.complete
                finish = answer(call, _choices(upstream.model, call))
            finish()
        except Refusal as refusal:
            if self.streaming:
                self.close_connection = True
            else:
                self.refuse(refusal.status, str(refusal))

    def admits(self, path):
        key = self.server.upstream.key
        if key is not None and self.headers["Authorization"] != f"Bearer {key}":
            return self.refuse(401, "Unauthorized")
        return self.path == path or self.refuse(404, "Not Found")

    def refuse(self, status, message):
        self.reply(status, {"error": {"message": message, "code": status}})

    def reply(self, status, value):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def complete(self, call, choices):
        choices = list(choices)
        message = {"role": "assistant", "content": "".join(text for text, _ in choices)}
        choice = {"index": 0, "message": message, "finish_reason": choices[-1][1]}
        usage = _usage(call, len(choices), self.server.upstream.context)
        answer = {"object": "chat.completion", "choices": [choice], "usage": usage}
        return lambda: self.reply(200, answer)

    def stream(self, call, choices):
        def event(**fields):
            return f"data: {json.dumps({'object': 'chat.completion.chunk', **fields})}\n\n"

        for count, (text, reason) in enumerate(choices, 1):
            last = event(
                choices=[{"index": 0, "delta": {"content": text}, "finish_reason": reason}]
            )
            if reason is None:
                self.send_chunk(last)
            elif call.body.get("stream_options", {}).get("include_usage"):
                last += event(choices=[], usage=_usage(call, count, self.server.upstream.context))
        return lambda: self.send_chunk(last + "data: [DONE]\n\n", b"0\r\n\r\n")

    def send_chunk(self, text, after=b""):
        if not self.streaming:
            self.streaming = True
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
        data = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(data), data, after))
