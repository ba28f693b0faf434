"""The `plumbline` command of the wheel, which hands over to the program inside the package."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("plumbline")
assert package and package.origin
# Python ignores these signals, and the program would inherit that.
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "lib/plumbline"), sys.argv)
