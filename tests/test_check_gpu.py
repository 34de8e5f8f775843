"""`make check-gpu`, in an environment that holds only what a bare GPU box has."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs make and symbolic links")]

ROOT = Path(__file__).parents[1]
ON_THE_BOX = ["torch", "pytorch-lightning", "xarray", "scikit-learn", "pytest"]


def with_requirements(names):
    found, wanted = {}, list(names)
    while wanted:
        name = canonicalize_name(wanted.pop())
        if name not in found:
            found[name] = distribution(name)
            needs = map(Requirement, found[name].requires or [])
            wanted += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return found.values()


@pytest.fixture(scope="module")
def check_gpu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for package in with_requirements(ON_THE_BOX):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))
    environment = {"PATH": os.environ["PATH"], "CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    python = folder / "bin" / "python"
    assert subprocess.run([python, "-c", "import hydra"], env=environment, capture_output=True).returncode

    def check_gpu(*words):
        command = ["make", "-C", ROOT, "check-gpu", f"PYTHON={python}", "INSTALLED=no-venv", *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return check_gpu


def test_it_fails_without_a_gpu_and_says_so(check_gpu):
    done = check_gpu()
    assert done.returncode
    assert "finds no GPU" in done.stderr
    assert "Traceback" not in done.stderr


def test_every_part_can_be_rehearsed(check_gpu):
    done = check_gpu("ARGS=--rehearse")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" s  passed") == 5
