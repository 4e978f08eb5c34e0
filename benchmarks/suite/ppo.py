"""One run of Stable-Baselines3's PPO, or of MaskablePPO where the environment has masks."""

import math
from functools import cache
from time import process_time
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from benchmarks.suite.deepsets import MaskableSetPolicy, SetPolicy
from benchmarks.suite.meter import Log, Meter
from benchmarks.suite.problem import Peer, Problem


class Encoded(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, peer: Peer) -> None:
        super().__init__(env)
        self._encode = peer.encoder(env)
        first, _ = self.reset(seed=0)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, first.shape)

    def reset(self, *, seed=None, options=None):
        return self._see(*self.env.reset(seed=seed)), {}

    def step(self, action):
        observation, reward, ended, cut, info = self.env.step(int(action))
        return self._see(observation, info), reward, ended, cut, {}

    def action_masks(self):
        return self._mask

    def _see(self, observation, info):
        self._mask = info.get("action_mask")
        return np.asarray(self._encode(observation, info), np.float32)


def learn(
    problem: Problem, peer: Peer, settings: dict[str, Any], seed: int, seconds: float = math.inf
) -> tuple[Log, PPO | MaskablePPO]:
    """Learn for the peer's steps, or until some CPU `seconds` of all work have passed.

    The encoding counts as part of the environment, so its time is not charged to the peer.
    """
    _warm_up()
    description = problem.describe(problem.small)
    limit, settings = description.get("max_steps"), dict(settings)

    def make_env():
        env = Encoded(description["make_env"](), peer)
        return gymnasium.wrappers.TimeLimit(env, limit) if limit else env

    masked = make_env().get_wrapper_attr("action_masks")() is not None
    on_sets, count = peer.kind == "DeepSets", settings.pop("n_envs")
    policy = (MaskableSetPolicy if masked else SetPolicy) if on_sets else "MlpPolicy"
    meter, deadline = Meter(), process_time() + seconds
    envs = DummyVecEnv([lambda: meter.build(make_env)] * count)
    envs = VecNormalize(envs, norm_obs=not on_sets, gamma=settings["gamma"])
    # Instance i is seeded with the seed plus i.
    model = (MaskablePPO if masked else PPO)(policy, envs, seed=count * seed, **settings)
    model.learn(peer.steps, lambda *_: process_time() < deadline)
    return meter.log(), model


def greedy_score(model: PPO | MaskablePPO, episodes: int) -> float:
    """The mean score of some further episodes, with the likeliest action at each step."""
    envs = model.get_env()
    envs.training = envs.norm_reward = False
    masked = isinstance(model, MaskablePPO)
    return float(evaluate_policy(model, envs, episodes, warn=False, use_masking=masked)[0])


@cache
def _warm_up() -> None:
    """Keep PyTorch's late imports out of the times, and turn off its checks of arguments."""
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    PPO("MlpPolicy", "CartPole-v1", n_steps=64, n_epochs=1).learn(64)
