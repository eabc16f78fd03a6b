"""`python -m xiyi` is the `xiyi` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # For `finetune`, whose trainer is part of this package.
    os.environ["XIYI_PYTHON"] = sys.executable
    os.execv(Path(__file__).parent / "bin/xiyi", ["xiyi", *sys.argv[1:]])


if __name__ == "__main__":
    main()
