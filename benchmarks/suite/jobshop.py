"""JSSEnv on one of ten of Taillard's instances in each episode. The score is minus the makespan."""

from pathlib import Path

import gymnasium
import numpy as np

from benchmarks.suite.problem import Description

FIRST_INSTANCE = {15: 1, 30: 41, 50: 61}
"""By the number of jobs: ta01 to ta10 have 15 machines, and the others 20."""
INSTANCES = 10


class Shop(gymnasium.Env):
    def __init__(self, jobs: int) -> None:
        from JSSEnv.envs import jss_env

        folder, first = Path(jss_env.__file__).parent / "instances", FIRST_INSTANCE[jobs]
        paths = [folder / f"ta{number:02}" for number in range(first, first + INSTANCES)]
        self.shops = [jss_env.JssEnv({"instance_path": path}) for path in paths]
        self.action_space = gymnasium.spaces.Discrete(jobs)
        self.observation_space = gymnasium.spaces.Box(0, 1e4, (3, jobs))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.shop = self.shops[self.np_random.integers(INSTANCES)]
        self.shop.reset()
        return self._look()

    def step(self, job):
        before = self.shop.current_time_step
        _, _, ended, *_ = self.shop.step(job)
        observation, info = self._look()
        return observation, float(before - self.shop.current_time_step), bool(ended), False, info

    def _look(self):
        shop, done = self.shop, self.shop.todo_time_step_job
        op_time = shop.instance_matrix[np.arange(shop.jobs), np.minimum(done, shop.machines - 1), 1]
        work_left = shop.jobs_length - shop.total_perform_op_time_jobs
        observation = np.array([op_time, work_left, shop.machines - done], np.float32)
        return observation, {"action_mask": shop.legal_actions[:-1].copy()}


def describe(size: int) -> Description:
    jobs = [f"job{number}" for number in range(size)]
    return {
        "make_env": lambda: Shop(size),
        "observations": [(name, j) for name in ("op_time", "work_left", "ops_left") for j in jobs],
        "actions": [("start", job) for job in jobs],
        "discount": 0.99,
    }


def heuristic(_size: int):
    """The job with the most work left."""
    return lambda observation, action_mask: int(np.where(action_mask, observation[1], -1).argmax())
