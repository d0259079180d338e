#!/usr/bin/env python3
"""Set up a fresh clone in .venv, with nothing but Python, and then run one task.

python3 dev.py demo          the four services on the bundled sample
python3 dev.py test [ARG…]   the tests; further arguments go to pytest
python3 dev.py lint          ruff, mypy, the import rules, and stubs against proto/
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TASKS = {
    "demo": (".", ["semwire demo"]),
    "test": (".[dev]", ["pytest"]),
    "lint": (
        ".[dev]",
        [
            "ruff check",
            "ruff format --check",
            "mypy",
            "lint-imports",
            "python scripts/generate_stubs.py --check",
        ],
    ),
}


def run(program: str, *arguments: str) -> None:
    path = f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"
    command = [str(VENV / "bin" / program), *arguments]
    if status := subprocess.call(command, cwd=ROOT, env=os.environ | {"PATH": path}):
        sys.exit(status)


def install(requirement: str) -> None:
    """Install, unless the same requirement was installed from the same project files."""
    stamp = VENV / f"installed {requirement}"
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "constraints.txt").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True)
    print(f"Installing into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    run("pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", requirement)
    stamp.write_bytes(wanted)


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[task]
    install(requirement)
    for command in commands:
        run(*command.split(), *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
