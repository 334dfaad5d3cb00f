"""python -I -m kern.frontends.github STEP STATE_FOLDER"""

import sys
from importlib import import_module
from pathlib import Path

sys.exit(import_module(f"kern.frontends.github.{sys.argv[1]}").main(Path(sys.argv[2])))
