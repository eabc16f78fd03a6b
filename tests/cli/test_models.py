import hashlib
import http.server
import json
import pickle
import shutil
import threading
from urllib.parse import parse_qs, urlparse

import pytest
import torch_files
from conftest import Command

CALL = (
    "extract",
    "张三明天在北京核对库存",
    "--task",
    "提取人名和地点",
    "--threshold",
    "0",
    "--top",
    "9",
)


@pytest.fixture
def rex(tiny, tmp_path):
    """Makes a copy of the tiny RexUniNLU with other bytes as its pytorch_model.bin."""

    def with_weights(data):
        folder = tmp_path / "模型"
        shutil.copytree(tiny / "rex", folder, ignore=shutil.ignore_patterns("*.safetensors"))
        (folder / "pytorch_model.bin").write_bytes(data)
        return Command("--model", folder, XIYI_CACHE_DIR=tmp_path / "cache")

    return with_weights


@pytest.fixture(scope="module")
def weights(tiny):
    return (tiny / "rex/model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def expected(tiny):
    rows = Command("--model", tiny / "rex", XIYI_CACHE_DIR=tiny / "c").rows(*CALL)
    assert rows[0]["results"]
    return rows


@pytest.mark.parametrize(("container", "protocol"), [("zip", 2), ("zip", 5), ("old", 2)])
def test_reads_what_torch_saves(rex, weights, expected, container, protocol):
    assert rex(torch_files.from_safetensors(weights, container, protocol)).rows(*CALL) == expected


def test_a_pickle_that_calls_something_is_refused_unrun(rex, tmp_path):
    class Call:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    assert "open; only a plain state dict" in rex(pickle.dumps(Call())).run(*CALL, status=1)[1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("container", ["zip", "old"])
def test_a_truncated_checkpoint_is_named(rex, weights, container):
    data = torch_files.from_safetensors(weights, container)
    assert "pytorch_model.bin is truncated" in rex(data[:-1000]).run(*CALL, status=1)[1]


def test_a_changed_byte_fails_the_zips_checksum(rex, weights):
    data = bytearray(torch_files.from_safetensors(weights))
    data[data.index(weights[-100:])] ^= 1
    assert "pytorch_model.bin is damaged" in rex(data).run(*CALL, status=1)[1]


def test_processes_that_fill_the_cache_together_agree(tiny, expected, tmp_path):
    command = Command("--model", tiny / "rex", XIYI_CACHE_DIR=tmp_path)
    for process in [command.start(*CALL) for _ in range(4)]:
        assert [json.loads(process.communicate()[0])] == expected


def test_rex_is_downloaded_from_modelscope_once(tiny, weights, expected, tmp_path):
    files = {name: (tiny / "rex" / name).read_bytes() for name in ("config.json", "vocab.txt")}
    files["pytorch_model.bin"] = torch_files.from_safetensors(weights)
    listing = [
        {
            "Path": name,
            "Type": "blob",
            "Size": len(data),
            "Sha256": hashlib.sha256(data).hexdigest(),
        }
        for name, data in files.items()
    ]
    paths = []

    class ModelScope(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlparse(self.path)
            paths.append(url.path)
            (name,) = parse_qs(url.query).get("FilePath", [None])
            body = files[name] if name else json.dumps({"Data": {"Files": listing}}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), ModelScope) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = Command(
            *("--model", "rex"),
            MODELSCOPE_ENDPOINT=f"http://127.0.0.1:{server.server_port}",
            MODELSCOPE_CACHE=tmp_path / "modelscope",
            XIYI_CACHE_DIR=tmp_path / "cache",
            HF_HUB_OFFLINE=0,
            no_proxy="127.0.0.1",
        )
        assert command.rows(*CALL) == command.rows(*CALL) == expected
        server.shutdown()
    repository = "/api/v1/models/iic/nlp_deberta_rex-uninlu_chinese-base/repo"
    assert paths == [repository + "/files"] + [repository] * 3
