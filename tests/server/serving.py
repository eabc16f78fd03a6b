"""A running `xiyi serve`, and a plain HTTP client that can also misbehave."""

import json
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from urllib.parse import quote

from prometheus_client.parser import text_string_to_metric_families

# Seconds. Only a failing test waits so long, even under a sanitizer.
PATIENCE = 60


def wait_for(condition, patience=PATIENCE):
    """Returns the first true value of `condition()`."""
    end = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.01)
    return value


@contextmanager
def keeping_up(call, threads=2):
    """Repeats `call` before, during and after the block. Gives the list of its results."""
    results, done = [], Event()

    def repeat():
        while not done.is_set():
            results.append(call())

    def go_on():
        goal = len(results) + 4 * threads
        wait_for(lambda: len(results) >= goal or any(loop.done() for loop in loops))

    with ThreadPoolExecutor(threads) as pool:
        loops = [pool.submit(repeat) for _ in range(threads)]
        try:
            go_on()
            yield results
            go_on()
        finally:
            done.set()
            for loop in loops:
                loop.result()


def encode(method, path, body=None, headers=None):
    """A request's bytes. A body that is not bytes goes as JSON. A header of None is left out."""
    if not isinstance(body, bytes):
        body = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
    fields = {"Host": "127.0.0.1", "Content-Length": len(body), **(headers or {})}
    lines = [f"{name}: {value}\r\n" for name, value in fields.items() if value is not None]
    return f"{method} {quote(path, safe='/%?=&')} HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body


def multipart(fields):
    """The body and the headers of a form. A file is a pair of its name and its content."""
    boundary = b"a-boundary-that-no-field-holds"
    body = b""
    for name, value in fields.items():
        parameters = f'name="{name}"'
        if isinstance(value, tuple):
            file_name, value = value
            parameters += f'; filename="{file_name}"'
        body += b"--%s\r\nContent-Disposition: form-data; " % boundary
        body += parameters.encode(errors="surrogateescape") + b"\r\n\r\n"
        body += (value if isinstance(value, bytes) else value.encode()) + b"\r\n"
    kind = f"multipart/form-data; boundary={boundary.decode()}"
    return body + b"--%s--\r\n" % boundary, {"Content-Type": kind}


@dataclass
class Reply:
    status: int
    headers: dict  # with names in lower case
    body: bytes

    def json(self, status=200):
        assert self.status == status, self.body
        return json.loads(self.body)

    def events(self):
        """Server-sent events' data, parsed unless it is [DONE]."""
        assert (self.status, self.headers["content-type"]) == (200, "text/event-stream"), self.body
        assert re.fullmatch(rb"(data: [^\r\n]+\n\n)+", self.body), self.body
        found = re.findall(rb"data: (.+)", self.body)
        return ["[DONE]" if data == b"[DONE]" else json.loads(data) for data in found]

    def error(self, status):
        """The cause that a reply of this status gives."""
        answer = self.json(status)
        assert list(answer) == ["error"] and answer["error"]
        return answer["error"]


class Connection:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.file.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)
        return self

    def read(self):
        """The next reply, or None if the server has closed the connection."""
        reply = self.read_head()
        if reply and reply.headers.get("transfer-encoding") == "chunked":
            reply.body = b"".join(iter(self.read_chunk, b""))
        elif reply:
            reply.body = self.file.read(int(reply.headers.get("content-length", 0)))
        return reply

    def read_chunk(self):
        chunk = self.file.read(int(self.file.readline(), 16))
        assert self.file.readline() == b"\r\n"
        return chunk

    def read_head(self):
        if not (line := self.file.readline()):
            return None
        assert line.startswith(b"HTTP/1."), line
        headers = {}
        while field := self.file.readline().strip():
            name, _, value = field.decode("latin-1").partition(":")
            headers[name.lower()] = value.strip()
        return Reply(int(line.split()[1]), headers, b"")

    def request(self, *request, **options):
        return self.send(encode(*request, **options)).read()


class Server:
    """Has `url`, `address` and `port` for HTTP, `grpc_address`, `metrics_port` and `log`."""

    def __init__(self, command, arguments, log):
        arguments = [str(argument) for argument in arguments]
        for option in ("--port", "--grpc-port", "--metrics-port"):
            if option not in arguments:
                arguments += [option, "0"]
        self._log, self._connections, self._expected_status = log, [], 0
        with log.open("wb") as file:
            self.process = command.start("serve", *arguments, stdout=file, stderr=file)
        try:
            ready = wait_for(self._ready_line, 10 * PATIENCE)
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise
        self.address, self.grpc_address = ready[1], ready[3]
        self.url = f"http://{self.address}"
        self.port, self.metrics_port = int(ready[2]), int(ready[4])

    def _ready_line(self):
        if self.process.poll() is not None:
            raise Exited(self.process.returncode, self.log)
        return re.search(r"ready: http://(\S+:(\d+)) grpc=(\S+) metrics=\S+:(\d+)\n", self.log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for connection in self._connections:
            connection.close()
        self.process.terminate()
        self.wait(self._expected_status)

    def wait(self, status=0):
        """Waits for the process to end with this status."""
        self._expected_status = status
        try:
            self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        assert self.process.returncode == status, self.log

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def connect(self):
        """A connection that is closed, at the latest, before the server is stopped."""
        self._connections.append(connection := Connection(self.port))
        return connection

    def request(self, *request, **options):
        with Connection(self.port) as connection:
            return connection.request(*request, **options)

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, path, body=None, headers=None):
        return self.request("POST", path, body, headers)

    def begin(self, path, body, headers=None):
        """Sends a POST, and returns the connection from which to read its reply."""
        return self.connect().send(encode("POST", path, body, headers))

    def metric(self, name, **labels):
        """The sum of a metric's series that have these labels."""
        with Connection(self.metrics_port) as connection:
            lines = connection.request("GET", "/metrics").body.decode().split("\n")
        # Without its TYPE line, the parser leaves a counter's name as it is.
        text = "\n".join(line for line in lines if line.startswith(name))
        return sum(
            sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def wait_for_metric(self, value, name, **labels):
        wait_for(lambda: self.metric(name, **labels) == value)


class Exited(Exception):
    """The server ended before it was ready."""

    def __init__(self, status, log):
        super().__init__(f"status {status}: {log}")
        self.status = status
