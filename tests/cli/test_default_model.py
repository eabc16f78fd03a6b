"""The real weights, in int8."""

import os
import shutil
import subprocess

import pytest
from conftest import ROOT, Command
from server import models

REFUND = "订单号123456789，商品没收到，申请全额退款"


def test_the_first_example(default_model):
    (row,) = default_model.rows("extract", REFUND, "--task", "提取用户申请退款的具体原因")
    confidence = pytest.approx(0.95, abs=0.05)
    assert row["results"] == [
        {"type": "退款原因", "text": "商品没收到", "confidence": confidence, "start": 13, "end": 18}
    ]


def test_a_nested_task(default_model):
    text = "请张三在3月8日前完成预算报告，李四负责下周五提交测试方案。"
    (row,) = default_model.rows("extract", text, "--task", "提取每个待办事项的负责人和日期")
    children = [[child["text"] for child in action["children"]] for action in row["results"]]
    assert children == [["张三", "3月8日"], ["李四", "下周五"]]


def leaves(results, above=()):
    for result in results:
        path = (*above, result["text"])
        yield from leaves(result["children"], path) if result.get("children") else [path]


def test_a_child_belongs_to_its_parents_place_and_to_all_its_ancestors(default_model):
    def found(text, schema):
        return list(leaves(default_model.rows("extract", text, "--schema", schema)[0]["results"]))

    assert found("上午进了水泥20袋。下午进了水泥35袋。", '{"材料":{"数量":null}}') == [
        ("水泥", "20袋"),
        ("水泥", "35袋"),
    ]
    assert found("赵敏的数学考了92分，钱亮的数学考了78分。", '{"学生":{"科目":{"分数":null}}}') == [
        ("赵敏", "数学", "92分"),
        ("钱亮", "数学", "78分"),
    ]


def test_a_chats_field_is_the_value_that_holds_at_its_end(default_model):
    chat = "客户：师傅周二来修吧\n客服：周二排满了，周四可以吗\n客户：行，就周四"
    call = ("extract", chat, "--schema", '["上门日期"]', "--conversation", "--today", "2031-03-03")
    assert [one["value"] for one in default_model.rows(*call)[0]["results"]] == ["2031-03-06"]


def test_described_classes_and_a_catch_all(default_model):
    task = "判断工单属于哪一类：物流异常（配送超时、丢件）、商品问题（破损、少件）、其他"
    stdin = "包裹五天了还在中转站\n收到的盘子碎了两个\n今天天气真好\n".encode()
    rows = default_model.rows("extract", "--input", "-", "--task", task, stdin=stdin)
    assert [row["results"][0]["type"] for row in rows] == ["物流异常", "商品问题", "其他"]


def test_a_warm_start_needs_neither_the_hub_nor_its_cache(default_model, tmp_path):
    offline = Command(HF_HUB_OFFLINE=1, HF_HUB_CACHE=tmp_path)
    assert offline.run("classify", REFUND, "--labels", "退款,表扬")[1] == ""


def test_either_task_fits_in_450_mb(default_model):
    for task in (("--task", "提取人名和地点"), ("--labels", "退款,表扬,其他")):
        call = ("bench", REFUND * 40, *task, "--threads", "2", "--seconds", "0.2")
        assert default_model.rows(*call)[0]["memory_mb"]["peak"] < 450


def test_the_example_builds_against_a_moved_installation(default_model, installed, tmp_path):
    def run(*command):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    prefix = installed
    # The system's own compiler, where there is one, is the harder case.
    compiler = "/usr/bin/g++" if os.access("/usr/bin/g++", os.X_OK) else os.environ["CXX"]
    settings = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}", "-GNinja")
    run("cmake", "-S", ROOT / "examples", "-B", tmp_path / "build", *settings)
    run("cmake", "--build", tmp_path / "build")

    assert "退款原因: 商品没收到" in run(tmp_path / "build/tickets")
    assert "商品没收到" in run(prefix / "bin/xiyi", "extract", REFUND, "--task", "提取退款原因")
    assert str(ROOT) not in run("ldd", prefix / "bin/xiyi")

    model = models.write(tmp_path / "风控.onnx", models.scale(3, ("rows", 4)))
    cache = f"XIYI_CACHE_DIR={tmp_path}"
    assert run("env", cache, tmp_path / "build/risk", model) == "1.5\n"
    tune = ("tune", model, "--seconds", "0.01", "--p99", "9999", "--output", tmp_path / "config")
    assert '"best":true' in run("env", cache, prefix / "bin/xiyi", *tune)
    assert str(ROOT) not in run("ldd", prefix / "bin/xiyi-server")
    assert (prefix / "lib/xiyi/libonnxruntime.so.1").is_file()


@pytest.mark.parametrize(
    ("compiler", "standard", "source"), [("gcc", "c99", "refund.c"), ("g++", "c++17", "tickets.cc")]
)
def test_pkg_config_builds_a_program(
    default_model, installed, tmp_path, compiler, standard, source
):
    def run(*command, **options):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options)

    system = {"PATH": "/usr/bin:/bin", "PKG_CONFIG_PATH": str(installed / "lib/pkgconfig")}
    if not all(shutil.which(tool, path=system["PATH"]) for tool in (compiler, "pkg-config")):
        pytest.skip(f"the system has no {compiler} or no pkg-config")
    flags = run("pkg-config", "--cflags", "--libs", "xiyi", env=system).stdout.split()
    strict = (f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror")
    run(compiler, *strict, ROOT / "examples" / source, *flags, "-o", tmp_path / "app", env=system)

    assert "退款原因: 商品没收到" in run(tmp_path / "app").stdout
    assert str(ROOT) not in run("ldd", tmp_path / "app").stdout
