import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.slow


def test_the_java_example(default_model, installed):
    if not (ROOT / "build/install-env/bin/java").exists():
        pytest.skip("run by tests/install/run")
    java = [ROOT / "build/install-env/bin/java", "--enable-native-access=ALL-UNNAMED"]
    program = [*java, ROOT / "examples/Refund.java", installed / "lib/libxiyi.so"]
    environment = default_model.environment | {"LC_ALL": "C.UTF-8"}
    text = "订单号123456789😡，商品没收到，申请全额退款"
    out = subprocess.check_output([*program, text], text=True, env=environment)
    assert out.startswith("退款原因: 商品没收到 (")
    refused = subprocess.run([*program, text, '{"thread":1}'], capture_output=True, env=environment)
    assert refused.returncode == 1 and b'unknown key "thread"' in refused.stderr
