"""`sgplay train`, run from a checkout. See --help."""

import sys

from sg_agents.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "train")
    sys.exit(main())
