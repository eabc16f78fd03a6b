"""Lays a conda environment with py-rattler, for machines that have no conda client."""

import asyncio
import sys
from pathlib import Path

import yaml
from rattler import VirtualPackage, install, solve


async def create(spec: Path, prefix: Path) -> None:
    environment = yaml.safe_load(spec.read_text(encoding="utf-8"))
    channels = [name for name in environment["channels"] if name != "nodefaults"]
    records = await solve(
        channels, environment["dependencies"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
