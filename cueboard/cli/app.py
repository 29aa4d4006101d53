"""The `cueboard` program. It imports no library itself, so that it can say why one fails to."""

import sys
import traceback

from cueboard.core.errors import cause_of, is_out_of_memory
from cueboard.core.headroom import guard_imports

_CANNOT_START, _FAULT = 2, 3


def main() -> None:
    guard_imports()
    try:
        from cueboard.cli.commands import dispatch

        status = dispatch()
    except Exception as error:
        status = _CANNOT_START if is_out_of_memory(error) else _FAULT
        if status == _FAULT:
            traceback.print_exc()
        print(f"cueboard: {cause_of(error)}", file=sys.stderr)
    sys.exit(status)
