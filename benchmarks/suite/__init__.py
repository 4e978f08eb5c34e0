"""Other people's environments, each described as a competent user would in ten minutes.

The encodings, rewards and discounts are fixed: a learner must do well on them as they are.
`SUITE["lake"].task()` is the small size, and `SUITE["lake"].task(12)` another. They need the
`suite` extra.
"""

from benchmarks.suite import breakout, classic, doorkey, ippc, jobshop, knapsack, lake
from benchmarks.suite.problem import Problem

SUITE = {
    "cartpole": Problem(classic.cartpole, least_score=475, tests=100),
    "taxi": Problem(classic.taxi, least_score=7.3),
    "decoded-taxi": Problem(classic.decoded_taxi, least_score=7.3),
    "breakout": Problem(breakout.describe, heuristic=breakout.heuristic, least_score=15, tests=200),
    "doorkey": Problem(doorkey.describe, 6, 16, doorkey.heuristic, 0.95, tests=200),
    "lake": Problem(lake.describe, 4, 12, lake.heuristic, 0.95),
    "knapsack": Problem(knapsack.describe, 10, 100, knapsack.heuristic, 0.95),
    "jobshop": Problem(jobshop.describe, 15, 30, jobshop.heuristic, 0.90, tests=50),
    "sysadmin": Problem(ippc.sysadmin, 1, 10, ippc.sysadmin_heuristic, 0.95, tests=200),
    "sysadmin-named": Problem(ippc.named_sysadmin, 1, 10, ippc.named_heuristic, 0.95, tests=200),
    "wildfire": Problem(ippc.wildfire, 1, 10, ippc.wildfire_heuristic, 0.95, tests=200),
}
