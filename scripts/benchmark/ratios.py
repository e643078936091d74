"""Every comparison with a peer, in one table; `make bench` runs this."""

import converters
import environments
import solvers
import training
from harness import report

if __name__ == "__main__":
    report(training.measure, environments.measure, solvers.measure, converters.measure)
