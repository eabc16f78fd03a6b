"""Lays a conda environment with py-rattler, for machines that have no conda client."""

import asyncio
import os
import sys
from pathlib import Path

import yaml
from rattler import Platform, VirtualPackage, install, solve


async def create(spec: Path, prefix: Path) -> None:
    environment = yaml.safe_load(spec.read_text(encoding="utf-8"))
    channels = [name for name in environment["channels"] if name != "nodefaults"]
    # As conda's clients do, this variable installs another processor's packages.
    platform = Platform(os.environ.get("CONDA_SUBDIR") or str(Platform.current()))
    records = await solve(
        channels,
        environment["dependencies"],
        platforms=[platform, Platform("noarch")],
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, platform=platform, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
