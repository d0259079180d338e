"""Install Semwire as a user would, outside the checkout, and run the demo from there.

It installs once from a built wheel and once from the git URL of this checkout, which holds only
what is committed. Each demo starts with nothing compiled, and its time is printed.
"""

import argparse
import os
import site
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def wheel(scratch: Path) -> str:
    build = [sys.executable, "-m", "build", "--outdir", scratch, ROOT]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    return str(next(scratch.glob("*.whl")))


def git_url(scratch: Path) -> str:
    return f"git+{ROOT.as_uri()}"


def install(source: str, folder: Path, borrow: bool) -> Path:
    """Return the `semwire` command of a new virtual environment."""
    venv.create(folder)
    if borrow:
        (packages,) = folder.glob("lib/python*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "install", "--quiet"]
    only_semwire = ["--no-deps", "--ignore-installed"] if borrow else []
    subprocess.run([*pip, *only_semwire, source], check=True)
    return folder / "bin" / "semwire"


def main() -> None:
    sources = {"wheel": wheel, "git": git_url}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sources)
    parser.add_argument(
        "--borrow",
        action="store_true",
        help="use this environment's dependencies, in place of downloading them again",
    )
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else sources:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            semwire = install(sources[name](scratch), scratch / "venv", arguments.borrow)
            cold = os.environ | {"NUMBA_CACHE_DIR": str(scratch / "kernels"), "PYTHONPATH": ""}
            started = time.monotonic()
            subprocess.run([semwire, "demo"], cwd=scratch, env=cold, check=True)
            print(f"\nInstalled from {name}: the demo took {time.monotonic() - started:.0f} s\n")


if __name__ == "__main__":
    main()
