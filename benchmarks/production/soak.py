"""Mixed load on the four services: at capacity, then at 70% of it, then at three times it."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.production.node import megabytes
from semwire.channel.settings import ChannelSettings
from semwire.client import Client
from semwire.home import Home
from semwire.load.report import Report
from semwire.stack import Stack

_SAMPLES = 10


def soak(home: Path, seconds: int, snr_db: float) -> Iterator[str]:
    """Capacity is what 64 clients get when each calls as fast as it is answered."""
    short = max(seconds // 20, 5)
    with Stack(Home(home), any_ports=True) as stack:
        stack.wait_until_ready()
        stack.publish()
        with Client(home) as client:
            client.set_channel(ChannelSettings(snr_db=snr_db))

        _load(stack, short, clients=8)  # Cold caches would understate the capacity.
        full, _ = _load(stack, short, clients=64)
        yield _line("capacity", full)
        capacity = full.total.per_second

        steady, memory = _load(stack, seconds, clients=64, rate=round(0.7 * capacity))
        yield _line("at 70%", steady)
        for service, readings in memory.items():
            yield f"  {service}, MB after each tenth of the time: {json.dumps(readings)}"

        over, _ = _load(stack, short, clients=1024, rate=round(3 * capacity))
        yield _line("at 300%", over) + f", services that died: {stack.ended()}"
        yield _line("afterwards", _load(stack, 5, clients=8)[0])


def _load(stack: Stack, seconds: int, **options: int) -> tuple[Report, dict[str, list[int]]]:
    """Run `semwire load`, and meanwhile read each service's memory."""
    command = [sys.executable, "-m", "semwire", "load", "--json", f"--home={stack.home.path}"]
    command += [f"--{name}={value}" for name, value in (options | {"seconds": seconds}).items()]
    memory: dict[str, list[int]] = {name: [] for name in stack.processes}
    with subprocess.Popen(command, stdout=subprocess.PIPE) as load:
        while True:
            try:
                printed, _ = load.communicate(timeout=seconds / _SAMPLES)
            except subprocess.TimeoutExpired:
                for name, process in stack.processes.items():
                    memory[name].append(round(megabytes(process.pid)))
            else:
                return Report.model_validate_json(printed), memory


def _line(title: str, report: Report) -> str:
    figures = ", ".join(f"{name} {value or 0:.6g}" for name, value in report.total)
    return f"{title}: {figures}, missed {report.missed}, errors seen {report.commonest_errors}"
