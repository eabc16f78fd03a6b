"""deploy/ under the usual validators. tests/install/run installs them, and runs these."""

import shutil
import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.slow
DEPLOY = ROOT / "deploy"


def check(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_dockerfile():
    assert check("hadolint", DEPLOY / "Dockerfile") == ""


def test_the_manifests():
    report = check("kubernetes-validate", "--strict", *DEPLOY.glob("kubernetes/*.yaml"))
    assert report.count("passed for resource") == 4, report


def test_the_unit(installed, tmp_path):
    unit = tmp_path / "xiyi.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/xiyi", str(installed)))
    assert check("systemd-analyze", "verify", unit) == ""
