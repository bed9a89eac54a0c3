"""Runs the `kiln` command that the wheel holds."""

import os
import signal
import sys
from pathlib import Path

from kiln import _core


def main() -> None:
    command = Path(_core.__file__).with_name("bin") / "kiln"
    if not command.exists():
        sys.exit(f"kiln: this package was built without the command, {command}")
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
