import json
import resource
import signal
from pathlib import Path

import pytest
from conftest import Command

from . import models
from .samples import (
    DESCRIPTION,
    LABELS,
    OUTCOMES,
    SCHEMA,
    SHORT,
    TEXT,
    TEXTS,
    cli_rows,
    write_adapter,
    write_tasks,
)
from .serving import Exited, keeping_up, wait_for
from .triton import Client, both_protocols, strings

TASKS = {
    "names": {"task": DESCRIPTION, "threshold": 0.1, "top": 3},
    "nested": {"schema": SCHEMA},
    "工单": {"labels": LABELS, "top": 2},
    "tuned": {"labels": LABELS, "top": 2, "adapter": "适配器/a.safetensors"},
}
CLASSIFY = ("classify", "--labels", ",".join(LABELS), "--top", "2")


@pytest.fixture(scope="module")
def folder(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    write_adapter(folder / TASKS["tuned"]["adapter"], tiny, -1)
    write_tasks(folder / "tasks.json", **TASKS)
    return folder


@pytest.fixture(scope="module")
def server(module_serve, folder):
    return module_serve("--tasks", folder / "tasks.json")


@pytest.fixture(scope="module")
def wordy(module_serve, tmp_path_factory):
    """With the default model, which reads free wording."""
    path = write_tasks(tmp_path_factory.mktemp("tasks") / "tasks.json", nested=TASKS["nested"])
    return module_serve("--tasks", path, analyzer="default")


@pytest.fixture(scope="module")
def expected(xiyi, tiny, folder):
    adapter = folder / TASKS["tuned"]["adapter"]
    tuned = Command("--model", tiny / "adapted", "--adapter", adapter, XIYI_CACHE_DIR=tiny / "c")
    return {
        "names": cli_rows(xiyi, "extract", "--task", DESCRIPTION, "--threshold=0.1", "--top=3"),
        "nested": cli_rows(xiyi, "extract", "--schema", json.dumps(SCHEMA)),
        "工单": cli_rows(xiyi, *CLASSIFY),
        "tuned": cli_rows(tuned, *CLASSIFY),
    }


def ask(server, task, **fields):
    return server.post("/v1/extract", {"text": TEXT, "task": task, **fields})


def listed(server):
    return {task["name"]: task for task in server.get("/v1/tasks").json()["tasks"]}


def test_each_task_has_its_own_settings_and_adapter(server, expected):
    assert expected["tuned"] != expected["工单"]
    for name in TASKS:
        assert server.post("/v1/extract", {"texts": TEXTS, "task": name}).json() == expected[name]


def test_a_request_overrules_a_tasks_settings(server, expected):
    assert ask(server, "工单", top=1).json()["results"] == expected["工单"][0]["results"][:1]
    assert ask(server, "工单", threshold=1).json()["results"] == []


def test_the_list_of_tasks(server, bare):
    tasks = listed(server)
    assert tasks.keys() == TASKS.keys()
    assert [tasks["names"]["task"]] == bare.rows("explain", "--task", DESCRIPTION)
    assert (tasks["names"]["threshold"], tasks["names"]["top"]) == (0.1, 3)
    versions = {name: ask(server, name).headers["x-model-version"] for name in TASKS}
    assert versions == {name: task["model_version"] for name, task in tasks.items()}
    assert versions["names"] == versions["工单"] != versions["tuned"]


def test_a_request_may_name_several(server, expected):
    tasks = listed(server)
    rows = server.post("/v1/extract", {"texts": TEXTS, "tasks": list(TASKS)}).json()
    for i, text in enumerate(TEXTS):
        answers = {
            name: {"results": expected[name][i]["results"], "model_version": task["model_version"]}
            for name, task in tasks.items()
        }
        assert rows[i] == {"text": text, "tasks": answers}
    assert server.post("/v1/extract", {"text": TEXT, "tasks": list(TASKS)}).json() == rows[0]
    inputs = {"text": strings(*TEXTS), "tasks": strings(*TASKS)}
    assert list(map(json.loads, Client(server, "grpc").run("xiyi", inputs, "results"))) == rows


def test_metrics_are_kept_by_task(serve, folder, tmp_path):
    (tmp_path / "config.json").write_text('{"limits":{"max_text_bytes":100}}')
    server = serve("--tasks", folder / "tasks.json", "--config", tmp_path / "config.json")
    server.post("/v1/extract", {"texts": [TEXT, TEXT, "长" * 40], "task": "工单"}).json()
    server.post("/v1/extract", {"text": TEXT, "tasks": ["工单", "names"]}).json()
    server.post("/v1/classify", SHORT).json()
    for task, count in {"工单": 3, "names": 1, "ad_hoc": 1, "nested": 0}.items():
        assert server.metric(OUTCOMES, task=task, outcome="ok") == count
        assert server.metric("xiyi_task_duration_seconds_count", task=task) == count
    assert server.metric(OUTCOMES, outcome="error") == 1
    assert server.metric(OUTCOMES, task="工单", outcome="error") == 1


def test_tasks_and_adapters_reload_without_a_gap(serve, tiny, expected, tmp_path):
    adapter = write_adapter(tmp_path / "a.safetensors", tiny, 1)
    task = {"labels": LABELS, "top": 2, "adapter": adapter.name}
    server = serve("--tasks", write_tasks(tmp_path / "tasks.json", ticket=task, old=task))
    old, new = expected["工单"][0], expected["tuned"][0]

    with keeping_up(lambda: ask(server, "ticket")) as replies:
        write_adapter(adapter, tiny, -1)
        wait_for(lambda: ask(server, "ticket").json() == new)
        write_tasks(tmp_path / "tasks.json", ticket={"labels": LABELS, "top": 2}, new=task)
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: listed(server).keys() == {"ticket", "new"})

    assert replies[0].json() == replies[-1].json() == old
    answers = {replies[0].headers["x-model-version"]: old}
    answers[listed(server)["new"]["model_version"]] = new
    assert all(reply.json() == answers[reply.headers["x-model-version"]] for reply in replies)
    assert "old" in server.post("/v1/extract", {"text": TEXT, "tasks": ["old"]}).error(404)


@pytest.mark.parametrize(
    "name",
    [
        *("refund", "refund_v2", "Ticket-Routing", "team/refund", "sentiment", "extract_names"),
        *("refund reason", "退款", "退款原因", "工单分类", "工单_v2", "售后-退款", "合同要素"),
    ],
)
def test_a_name_that_was_never_known_is_not_a_description(wordy, name):
    for route in ("extract", "classify", "explain"):
        assert name in wordy.post(f"/v1/{route}", {"text": TEXT, "task": name}).error(404)


@both_protocols
def test_an_unknown_name_is_not_found_over_kserve(server, protocol):
    client = Client(server, protocol)
    with client.refused(404):
        client.infer("xiyi", {"text": strings(TEXT), "task": strings("refund")})


def test_descriptions_are_not_names(wordy):
    for task in ("提取人名", "情感分析", "找下人名", "是不是投诉", "姓名 电话", "Extract names"):
        assert wordy.post("/v1/explain", {"task": task}).status == 200
    assert ask(wordy, "！！").error(400)


def test_without_named_tasks_a_word_is_a_description(serve):
    server = serve(analyzer="default")
    assert server.post("/v1/explain", {"task": "车牌号"}).json()["labels"][0]["name"] == "车牌号"


def test_a_removed_name_is_not_found_whatever_it_reads_as(serve, tmp_path):
    path = write_tasks(tmp_path / "tasks.json")
    server = serve("--tasks", path)
    assert ask(server, "提取人名").status == 200
    for tasks in ({"提取人名": TASKS["工单"]}, {}):
        write_tasks(path, **tasks)
        wait_for(lambda tasks=tasks: listed(server).keys() == tasks.keys())
    assert ask(server, "提取人名").error(404)


def test_a_change_is_read_once_descriptors_are_free_again(serve, tmp_path):
    path = write_tasks(tmp_path / "tasks.json", old=TASKS["工单"])
    server = serve("--tasks", path)
    if "libubsan" in Path(f"/proc/{server.process.pid}/maps").read_text():
        pytest.skip("the sanitizer needs a descriptor to check a virtual call")
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (0, limits[1]))
    write_tasks(path, new=TASKS["工单"])
    wait_for(lambda: "not reloaded" in server.log)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)
    wait_for(lambda: listed(server).keys() == {"new"})
    assert server.log.count("not reloaded") == 1


def test_a_broken_file_is_logged_without_its_words(serve, tmp_path):
    path = write_tasks(tmp_path / "tasks.json")
    server = serve("--tasks", path)
    for text, cause in (
        ('{"tasks":{"a":{"task":"提取机密\n"}}}', "line 2"),
        ('{"tasks":{"b":{"schema":{"机密":1}}}}', '"b"'),
        ('{"tasks":{"c":{"schema":"{\\"机密"}}}', '"c"'),
        ('{"tasks":{"d":{"labels":["机密","机密"]}}}', '"d"'),
        ('{"tasks":{"e":{"机密":"人名"}}}', '"e"'),
        ('{"机密":{}}', "must be"),
    ):
        models.write(path, text)
        wait_for(lambda cause=cause: cause in server.log)
        with pytest.raises(Exited, match=cause) as caught:
            serve("--tasks", path)
        assert "机密" not in server.log + str(caught.value)


def test_a_broken_file_leaves_the_old_tasks(serve, expected, tmp_path):
    path = write_tasks(tmp_path / "tasks.json", ticket=TASKS["工单"])
    server = serve("--tasks", path)
    for break_it in (
        lambda: path.write_text('{"tasks": {"ticket": '),
        lambda: write_tasks(path, ticket={"labels": ["好", "坏"]}, bad={"task": "！！"}),
        lambda: write_tasks(path, ticket={"labels": LABELS, "adapter": path.name}),
        path.unlink,
    ):
        before = server.log
        break_it()
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda before=before: server.log != before)
        assert ask(server, "ticket").json() == expected["工单"][0]
    write_tasks(path, mended=TASKS["工单"])
    wait_for(lambda: listed(server).keys() == {"mended"})


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"labels": LABELS, "treshold": 0.5}, "treshold"),
        ({"labels": LABELS, "threshold": 2}, "threshold"),
        ({"labels": LABELS, "adapter": "missing.safetensors"}, "missing.safetensors"),
        ({"task": "！！"}, "ticket"),
    ],
)
def test_a_broken_file_stops_the_start(serve, tmp_path, task, cause):
    with pytest.raises(Exited, match=cause) as caught:
        serve("--tasks", write_tasks(tmp_path / "tasks.json", ticket=task))
    assert caught.value.status in (1, 2)
