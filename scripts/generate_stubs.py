"""Generate semwire/v1 from proto/. With --check, only fail if what is there differs."""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = Path("semwire", "v1")
PLUGINS = ("python", "mypy", "grpc_python", "mypy_grpc")


def stubs_in(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in folder.glob("*_pb2*.py*")}


def generate() -> dict[str, str]:
    """Return the text of each stub by its file name."""
    protos = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("proto/**/*.proto"))
    search_path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [f"--{plugin}_out={'quiet:' * ('mypy' in plugin)}{scratch}" for plugin in PLUGINS]
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=proto", *outputs, *protos],
            cwd=ROOT,
            env={**os.environ, "PATH": search_path},
            check=True,
        )
        # A .proto file without a service gets gRPC stubs that hold nothing.
        return {
            name: text
            for name, text in stubs_in(scratch / PACKAGE).items()
            if "_grpc" not in name or "Stub" in text
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    checking = parser.parse_args().check
    wanted, present = generate(), stubs_in(ROOT / PACKAGE)
    stale = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if checking and stale:
        sys.exit(f"{', '.join(stale)} differ from proto/: run scripts/generate_stubs.py")
    for name in stale:
        if name in wanted:
            (ROOT / PACKAGE / name).write_text(wanted[name], "utf-8")
        else:
            (ROOT / PACKAGE / name).unlink()


if __name__ == "__main__":
    main()
