"""`--device`: on simulated cards, and on a real one where there is one."""

import json

import pytest
from conftest import BUILD, SIMULATED_GPUS, Command

TEXTS = ["商品没收到，申请退款", "请张三明天在北京核对库存。" * 3, "好", "物流问题咨询 the end"]
ROWS = "".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode()
CLASSIFY = ("classify", "--labels", "物流,商品,咨询", "--top", "3")
EXTRACT = ("extract", "--schema", '{"人名":null,"地点":null}')


def with_environment(command, **environment):
    return Command(*command.model, **{**command.environment, **environment})


@pytest.fixture(scope="module")
def simulated(xiyi):
    return with_environment(xiyi, **SIMULATED_GPUS)


@pytest.fixture(params=["adapted", "rex"])
def family(request, xiyi, tiny):
    return (
        xiyi if request.param == "adapted" else Command("--model", tiny / "rex", **xiyi.environment)
    )


@pytest.fixture(params=["simulated", "real"])
def on_a_card(request, family):
    if request.param == "real":
        request.getfixturevalue("real_gpu")
        return family
    return with_environment(family, **SIMULATED_GPUS)


def confidences(rows):
    return {
        (number, result["type"], result.get("start"), result.get("end")): result["confidence"]
        for number, row in enumerate(rows)
        for result in row["results"]
    }


@pytest.mark.parametrize("task", [CLASSIFY, EXTRACT])
def test_a_card_gives_the_cpus_answers(on_a_card, task):
    card, cpu = (
        confidences(on_a_card.rows(*task, "--input", "-", option, stdin=ROWS))
        for option in ("--device=cuda", "--precision=fp32")
    )
    # Seeded weights leave a few spans at the threshold.
    both = card.keys() & cpu.keys()
    assert len(both) >= 0.95 * len(card | cpu) > 0
    assert [card[key] for key in both] == pytest.approx([cpu[key] for key in both], abs=0.01)


def test_an_answer_depends_on_neither_its_batch_nor_its_card(simulated, tmp_path):
    (config := tmp_path / "config.json").write_text('{"device":"cuda:0,1","gpu_batch_tokens":200}')
    together = simulated.rows(*EXTRACT, "--input", "-", "--config", config, stdin=ROWS * 3)
    alone = [simulated.rows(*EXTRACT, text, "--device", "cuda:1")[0] for text in TEXTS]
    assert together == alone * 3


def test_bench_names_the_cards(simulated):
    (report,) = simulated.rows(
        "bench", "--device", "cuda:1,0", "--workers", "3", "--seconds", "0.1", "--latency-only"
    )
    assert report["device"] == "cuda:1 (simulated), cuda:0 (simulated)"
    assert (report["precision"], report["workers"]) == ("fp16", 4)


def test_a_card_that_disagrees_with_the_cpu_is_refused(simulated):
    out, err = simulated.run(*CLASSIFY, "好", "--device", "cuda:0,2", status=1)
    assert out == b""
    assert "cuda:2 (simulated) is not used, since it disagrees with the CPU" in err


def test_little_memory_means_smaller_batches_and_a_warning(simulated):
    out, err = simulated.run(*CLASSIFY, "--input", "-", "--device", "cuda:3", stdin=ROWS)
    assert "warning: cuda:3 (simulated) has memory for batches of only" in err
    assert out == simulated.run(*CLASSIFY, "--input", "-", "--device", "cuda:0", stdin=ROWS)[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--device", "cuda:0,9"], "cannot use cuda:9: the last GPU in sight is cuda:4"),
        (["--device", "cuda", "--precision", "int8"], "half precision"),
        (["--device", "cuda:0,0"], "twice"),
    ],
)
def test_a_wrong_call_never_runs_on_the_cpu(simulated, options, cause):
    out, err = simulated.run(*CLASSIFY, "好", *options, status=2)
    assert out == b""
    assert cause in err


def test_a_configuration_cannot_ask_a_card_for_fp32(simulated, tmp_path):
    (config := tmp_path / "config.json").write_text('{"device":"cuda","precision":"fp32"}')
    assert "fp32 needs the CPU" in simulated.run(*CLASSIFY, "好", "--config", config, status=2)[1]


@pytest.mark.parametrize(
    ("module", "cause"),
    [("/no/such.so", "is missing"), (BUILD / "lib/libxiyi_products.so", "not this version's")],
)
def test_a_module_that_cannot_be_used_is_named(xiyi, module, cause):
    command = with_environment(xiyi, XIYI_CUDA_MODULE=module)
    err = command.run(*CLASSIFY, "好", "--device", "cuda", status=2)[1]
    assert cause in err and str(module) in err
    assert command.rows(*CLASSIFY, "好")


def test_the_real_module_loads_and_says_why_there_is_no_card(xiyi):
    if not (BUILD / "lib/xiyi/libxiyi_cuda.so").exists():
        pytest.skip("this build has no CUDA module")
    blind = with_environment(xiyi, CUDA_VISIBLE_DEVICES="")
    err = blind.run(*CLASSIFY, "好", "--device", "cuda", status=2)[1]
    assert "no NVIDIA driver is installed" in err or "no CUDA-capable device" in err
