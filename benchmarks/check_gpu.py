"""The CUDA tests, and the GPU benchmarks against their goals, within ten minutes.

It needs torch, Lightning, xarray, scikit-learn and pytest, and neither data nor an installed sstcast. Each part has a
process and a time limit of its own, so that one which spoils the GPU's state or hangs costs no other.
"""

import argparse
import multiprocessing
import os
import runpy
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
NEEDED = ("torch", "pytorch_lightning", "xarray", "sklearn", "pytest")
# The other tests' fixtures need the commands, so no conftest.py is read.
TESTS = "--quiet --noconftest -p no:cacheprovider " + " ".join(
    f"tests/models/nets/test_{name}.py" for name in ("architectures", "stack", "net", "teacher")
)
UNJUDGED = "--epochs 1 --tolerance inf"


class Part(NamedTuple):
    name: str  # pytest, or a script in this folder
    seconds: int  # its limit
    on_gpu: str
    rehearsed: str


PARTS = [
    Part("pytest", 210, f"{TESTS} -k cuda", f"{TESTS} -k test_teacher"),
    Part("ensemble", 100, "--device cuda --goal 5000", UNJUDGED),
    Part("cells", 100, "--device cuda --goal 500", f"{UNJUDGED} --cells 2 --peer-cells 1"),
    Part(
        "trials",
        90,
        "--without-optuna --device cuda --goal 50",
        f"--without-optuna {UNJUDGED} --rates 1 --peer-stride 8",
    ),
    Part("pretraining_speed", 70, "--device cuda", f"{UNJUDGED} --samples 20"),
]


def run(name: str, arguments: list[str]) -> None:
    os.chdir(ROOT)
    sys.argv = [name, *arguments]
    if name == "pytest":
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        runpy.run_module(name, run_name="__main__")
    else:
        import_module(name).main()


def outcome(part: Part, *, rehearse: bool) -> str:
    # CUDA does not survive a fork. A rehearsal forks where it can, to import torch and Lightning only once.
    context = multiprocessing.get_context("fork" if rehearse and sys.platform == "linux" else "spawn")
    process = context.Process(target=run, args=(part.name, (part.rehearsed if rehearse else part.on_gpu).split()))
    process.start()
    process.join(part.seconds)
    if process.is_alive():
        process.kill()
        process.join()
        return "FAILED: out of time"
    return "passed" if process.exitcode == 0 else "FAILED"


def gpu_name() -> str:
    import torch

    if not torch.cuda.is_available():
        sys.exit(
            f"torch {torch.__version__} finds no GPU; `make check-gpu ARGS=--rehearse` tries the steps without one"
        )
    return f"{torch.cuda.get_device_name()}, torch {torch.__version__}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="on the CPU and at a tiny size; it checks no goal")
    parser.add_argument("--only", nargs="+", choices=[part.name for part in PARTS])
    arguments = parser.parse_args()
    if absent := [name for name in NEEDED if not find_spec(name)]:
        sys.exit(f"{sys.executable} lacks {', '.join(absent)}; name another with `make check-gpu PYTHON=...`")
    sys.path.insert(1, str(ROOT / "src"))
    if arguments.rehearse:
        import_module("sstcast.models.nets.stack")
    title = "A rehearsal on the CPU, which says nothing of a GPU" if arguments.rehearse else gpu_name()
    print(title, flush=True)

    outcomes = {}
    for part in PARTS:
        if part.name in (arguments.only or [part.name]):
            start = time.perf_counter()
            outcomes[part.name] = outcome(part, rehearse=arguments.rehearse), time.perf_counter() - start
    print(f"\n{title}")
    for name, (result, seconds) in outcomes.items():
        print(f"  {name:18}{seconds:4.0f} s  {result}")
    sys.exit(any(result != "passed" for result, _ in outcomes.values()))


if __name__ == "__main__":
    main()
