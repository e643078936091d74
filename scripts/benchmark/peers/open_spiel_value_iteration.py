"""OpenSpiel's value iteration for a game's name and its `cyclic_game`: CPU seconds, and the value at the start."""

import json
import statistics
import sys
import time

import pyspiel
from open_spiel.python.algorithms.value_iteration import value_iteration

if __name__ == "__main__":
    times = []
    for _ in range(3):
        started = time.process_time()
        game = pyspiel.load_game(sys.argv[1])
        values = value_iteration(game, -1, 1e-6, cyclic_game=sys.argv[2] == "True")
        times.append(time.process_time() - started)
    print(json.dumps({"seconds": statistics.median(times), "value": values[str(game.new_initial_state())]}))
