"""Keys, other sites' pages, ports and logs."""

import socket

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from . import models
from .samples import SHORT
from .serving import PATIENCE, Connection, Exited, wait_for
from .triton import Client, both_protocols, grpc_request, grpc_stub, json_request, rows, strings

ROUTE = "/v1/classify"
KEYS = ("key-first", "key-second", "key-in-file", "key-at-end")
KEY = {"x-api-key": KEYS[0]}
WRONG = [
    {},
    {"x-api-key": ""},
    {"x-api-key": KEYS[0][:-1]},
    {"x-api-key": KEYS[0] + "x"},
    {"authorization": "Bearer "},
    {"authorization": f"Basic {KEYS[0]}"},
]


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    models.add(folder / "models", "double", models.scale())
    models.add(folder / "models", "lookup", models.lookup())
    (folder / "keys").write_bytes(f"{KEYS[2]}\r\n\r\n{KEYS[3]}".encode())
    keys = ("--api-key", KEYS[0], "--api-key", KEYS[1], "--api-key-file", folder / "keys")
    return module_serve("--model-repository", folder / "models", *keys, "--log-requests")


@both_protocols
def test_each_key_works_in_both_forms_and_nothing_else_does(server, protocol):
    client = Client(server, protocol)
    for key in KEYS:
        for headers in ({"x-api-key": key}, {"authorization": f"Bearer {key}"}):
            assert_array_equal(client.run("double", rows(1), headers=headers), 2 * rows(1))
    for headers in WRONG:  # The HTTP client adds to the dictionary that it is given.
        with client.refused(401):
            client.run("double", rows(1), headers=dict(headers))


@both_protocols
def test_only_health_needs_no_key_in_tritons_protocol(server, protocol):
    client = Client(server, protocol)
    assert client.stock.is_server_live() and client.stock.is_server_ready()
    for call in ("server_metadata", "model_repository_index", "inference_statistics"):
        with client.refused(401):
            client.get(call)
    for call in ("get_model_metadata", "get_model_config", "load_model", "unload_model"):
        with client.refused(401):
            getattr(client.stock, call)("double")


def test_a_stream_needs_a_key(server):
    stream, request = grpc_stub(server).ModelStreamInfer, grpc_request("double", rows(1))
    assert stream(iter([request]), PATIENCE).code().name == "UNAUTHENTICATED"
    (reply,) = stream(iter([request]), PATIENCE, tuple(KEY.items()))
    assert reply.infer_response.model_name == "double"


def test_which_routes_need_a_key(server):
    for path in ("/health", "/", "/openapi.json"):
        assert server.get(path).status == 200
    for path in ("/v1/tasks", "/metrics"):
        assert server.get(path).error(401) and server.get(path, KEY).status == 200
    for route in ("classify", "extract", "explain"):
        assert server.post(f"/v1/{route}", SHORT).error(401)
    assert server.post(ROUTE, SHORT).headers["www-authenticate"].startswith("Bearer")
    with server.connect() as connection:
        assert connection.request("POST", ROUTE, SHORT, KEY).status == 200
        assert connection.request("POST", ROUTE, SHORT).error(401)


def test_the_metrics_port_serves_nothing_else(server):
    assert server.metric("process_resident_memory_bytes") > 0
    with Connection(server.metrics_port) as connection:
        assert connection.request("POST", ROUTE, SHORT).status in (404, 405)


def test_a_key_from_the_environment(serve):
    server = serve(XIYI_API_KEY=KEYS[0])
    assert server.post(ROUTE, SHORT).error(401)
    assert server.post(ROUTE, SHORT, KEY).status == 200


def test_a_file_without_keys_does_not_open_the_server(serve, tmp_path):
    with pytest.raises(Exited, match="key"):
        serve("--api-key-file", models.write(tmp_path / "keys", "\n"))


@pytest.mark.parametrize("blank", ["", " ", "\u3000\n"])
def test_a_blank_key_does_not_open_the_server(serve, tmp_path, blank):
    file = models.write(tmp_path / "keys", blank)
    for arguments, environment in (
        ((), {"XIYI_API_KEY": blank}),
        (("--api-key", blank), {}),
        (("--api-key", blank), {"XIYI_API_KEY": KEYS[0]}),
        (("--api-key", KEYS[0], "--api-key", blank), {}),
        (("--api-key=", "--log-requests"), {}),
        (("--api-key-file", file), {}),
        (("--api-key-file", blank), {}),
    ):
        with pytest.raises(Exited, match="key") as caught:
            serve(*arguments, **environment)
        assert caught.value.status == 2 and KEYS[0] not in str(caught.value)


@pytest.mark.parametrize("key", ["[]", "{}", "[a,b]"])
def test_a_key_is_never_read_as_a_list(serve, tmp_path, key):
    server = serve("--model-repository", tmp_path, "--api-key", key, analyzer=None)
    assert server.get("/v2").error(401) and server.get("/v2", {"x-api-key": key}).status == 200


def host_statuses(server, host):
    """From the main port and the metrics'."""
    with Connection(server.metrics_port) as connection:
        metrics = connection.request("GET", "/metrics", None, {"Host": host})
    return server.get("/v2", {"Host": host, **KEY}).status, metrics.status


def test_an_open_server_on_loopback_answers_only_for_its_own_names(serve):
    server = serve()
    for host in (
        "LocalHost:80",
        "localhost.",
        "a.localhost",
        "10.0.0.1:1",
        "[::1]",
        "[::1]:8",
        None,
    ):
        assert host_statuses(server, host) == (200, 200), host
    for host in ("shop.example:80", "localhost.example", "127.0.0.1.example", "mylocalhost", "[a]"):
        assert host_statuses(server, host) == (403, 403), host
    page = {"Host": "shop.example", "Origin": "http://shop.example"}
    for site in (None, "same-origin"):
        reply = server.post(ROUTE, SHORT, {**page, "Sec-Fetch-Site": site})
        assert "--allow-host" in reply.error(403)
    assert server.get("/", page).error(403)


def test_a_key_guards_only_its_own_port(server):
    assert host_statuses(server, "shop.example") == (200, 403)


def test_a_proxys_name_may_be_allowed(serve, tmp_path):
    empty = ("--model-repository", tmp_path)
    server = serve(*empty, "--allow-host", "Proxy.example:8080", analyzer=None)
    assert host_statuses(server, "proxy.example") == (200, 200)
    assert host_statuses(server, "a.proxy.example") == (403, 403)
    for host in ("proxy.example:8080", "proxy.example", server.address):
        for origin, status in (("http://proxy.example:8080", 200), ("http://proxy.example:9", 403)):
            headers = {"Host": host, "Origin": origin}
            assert server.post("/v2/repository/index", {}, headers).status == status
    assert host_statuses(serve(*empty, "--allow-host", "*", analyzer=None), "a.test") == (200, 200)
    with pytest.raises(Exited, match="--allow-host"):
        serve(*empty, "--allow-host", "https://proxy.example", analyzer=None)


@pytest.mark.parametrize("sign", ["fetch", "origin"])
def test_another_sites_page_may_not_post(server, sign):
    """Browsers send Sec-Fetch-Site only to loopback and over TLS, but Origin everywhere."""

    def post(origin, site):
        headers = {"Origin": origin, "Sec-Fetch-Site": site if sign == "fetch" else None}
        return server.post(ROUTE, SHORT, {**KEY, "Host": server.address, **headers})

    assert post(server.url, "same-origin").status == 200
    assert post("http://shop.example", "cross-site").error(403)
    assert post("null", "cross-site").error(403)


def test_it_listens_on_loopback_by_default(server):
    assert server.address.startswith("127.0.0.1:") and server.grpc_address.startswith("127.0.0.1:")


@pytest.mark.parametrize("option", ["--port", "--grpc-port", "--metrics-port"])
def test_a_chosen_port_that_is_taken_stops_the_start(serve, option):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(Exited, match=str(port)) as caught:
            serve(option, port)
    assert caught.value.status == 1


def test_logs_hold_no_text_task_tensor_or_key(server):
    secret, number = "机密secret", 987654321
    for body in (
        {"text": secret, "labels": [secret, "其他"]},
        {"text": secret, "task": f"提取{secret}"},
        {"text": secret, "schema": "{" + secret},
        {"text": secret, secret: 1},
        secret.encode(),
    ):
        server.post(f"/v1/extract?text={secret}", body, KEY)
    server.post(ROUTE, SHORT, {"X-API-Key": "secret"})
    server.connect().send(f"{secret}\r\n\r\n".encode()).read()
    assert server.post("/v2/models/lookup/infer", json_request(np.int64([[number]])), KEY).error(
        400
    )
    client = Client(server, "grpc")
    client.infer("xiyi", {"text": strings(secret), "task": strings("情感分析")}, headers=KEY)
    server.post(ROUTE, SHORT, {**KEY, "X-Request-Id": "the-last"})

    (line,) = wait_for(lambda: [line for line in server.log.split("\n") if "the-last" in line])
    assert ROUTE in line and "200" in line
    for word in ("机密", "secret", str(number), SHORT["text"], *KEYS):
        assert word not in server.log


def test_requests_are_not_logged_unless_asked(serve):
    server = serve()
    before = server.log
    assert server.post(ROUTE, SHORT).status == 200 and server.post(ROUTE, b"{").status == 400
    assert server.log == before
