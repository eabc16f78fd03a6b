"""scikit-build-core, with the compiler and libraries of environment.yml.

They are laid in a temporary folder, which needs no conda. XIYI_TOOLCHAIN names such an environment
that is there already, or is "system" for the tools and libraries that CMake finds by itself.
"""

import asyncio
import os
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    if os.environ.get("XIYI_TOOLCHAIN") == "system":
        return list(build.get_requires_for_build_wheel(config_settings))
    return [] if os.environ.get("XIYI_TOOLCHAIN") else ["py-rattler==0.30.0", "PyYAML==6.0.3"]


def use(prefix: Path) -> None:
    """As `with_toolchain` in environment.sh. A build has its process to itself."""
    for name in ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LIBRARY_PATH", "CPATH"):
        os.environ.pop(name, None)
    os.environ.update(
        PATH=f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        CC=str(prefix / "bin/gcc"),
        CXX=str(prefix / "bin/g++"),
        CMAKE_EXECUTABLE=str(prefix / "bin/cmake"),
        CMAKE_PREFIX_PATH=str(prefix),
    )


def build_wheel(
    wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None
) -> str:
    # The pip that fetches CLD2 would inherit this, and look for its own backend in our folder.
    for name in [name for name in os.environ if "_BACKEND_PATH" in name]:
        del os.environ[name]
    # A compiler takes up to 1.5 GB, and ninja would start two more than there are cores.
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
    with tempfile.TemporaryDirectory(prefix="xiyi-") as folder:
        if not (given := os.environ.get("XIYI_TOOLCHAIN")):
            from create_environment import create

            asyncio.run(create(Path("environment.yml"), Path(folder)))
        if given != "system":
            use(Path(given or folder))
        return str(build.build_wheel(wheel_directory, config_settings, metadata_directory))
