"""`python -m crosslingo.diagnostics` is `crosslingo check --gpu` without the rest of crosslingo."""

import sys

from crosslingo.diagnostics.run import run_diagnostics
from crosslingo.errors import handle_user_errors

if __name__ == "__main__":
    with handle_user_errors():
        sys.exit(0 if run_diagnostics() else 1)
