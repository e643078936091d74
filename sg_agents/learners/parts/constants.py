"""Every tuned number of `mfp`. None has a unit. docs/algorithms.md names the game that fails without each.

n is the learner's steps, and n_s the times that it has responded in a state.
"""

SURVEY = 6.0  # the share of steps spent on the survey is this times sqrt(cells tried / n), and at most a half
PRACTICE = 0.25  # the survey's turns of practice, for each joint action
NEARNESS = 3.0  # the survey's discount is depth / (depth + this), where depth is the way to the farthest state
OPTIMISM = 0.7  # times sqrt(1 + log n_s) standard errors of an action's payoff
SMOOTHING = 0.5  # the least temperature, in standard errors of the best payoff that come from the beliefs
LEAD = 2.0  # in zero-sum games the opponent's latest actions count this many times more
FORGETTING = 2  # the k-th visit weighs k to this power; to twice this power unless play can cycle, as in zero-sum games
PATIENCE = 0.3  # a response stands for about this times sqrt(n_s) visits,
CELLS_PER_STEP = 4.0  # or for longer if it would read more cells than this for each of them
GROWTH = 0.2  # the values get a round of policy iteration when n has grown by this share,
TOLERANCE = 0.3  # to within this many standard errors
EVIDENCE = 3.0  # standard errors by which a gain counts as real
