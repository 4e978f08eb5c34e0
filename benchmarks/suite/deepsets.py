"""A permutation-equivariant policy for Stable-Baselines3, after Zaheer et al.'s Deep Sets (2017).

An observation has a row for each object. The actions are one kind for every object, then the next
kind for every object, and last any that have no object.
"""

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

WIDTH = 32


class Equivariant(nn.Module):
    """Two layers. In the second, each object also sees the mean and the greatest over all."""

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.first = nn.Linear(columns, WIDTH)
        self.own, self.pooled = nn.Linear(WIDTH, WIDTH), nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, rows):
        hidden = self.first(rows).relu()
        summary = torch.cat([hidden.mean(1), hidden.amax(1)], 1)
        return (self.own(hidden) + self.pooled(summary)[:, None]).relu()


class Networks(nn.Module):
    """In the place of the `mlp_extractor`. The actor's output is already the logits."""

    def __init__(self, shape: tuple[int, int], actions: int) -> None:
        super().__init__()
        self.shape, self.latent_dim_pi, self.latent_dim_vf = shape, actions, WIDTH
        kinds, self.others = divmod(actions, shape[0])
        self.actor, self.critic = Equivariant(shape[1]), Equivariant(shape[1])
        self.head = nn.Linear(WIDTH, kinds + self.others)

    def forward(self, features):
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features):
        scores = self.head(self.actor(features.view(-1, *self.shape)))
        on_objects = scores[..., self.others :].transpose(1, 2).flatten(1)
        return torch.cat([on_objects, scores[..., : self.others].mean(1)], 1)

    def forward_critic(self, features):
        return self.critic(features.view(-1, *self.shape)).mean(1)


class _OnSets:
    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = Networks(self.observation_space.shape, int(self.action_space.n))

    def _build(self, lr_schedule) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()
        self.init_weights(self.mlp_extractor.head, gain=0.01)
        self.optimizer = self.optimizer_class(
            self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs
        )


class SetPolicy(_OnSets, ActorCriticPolicy):
    pass


class MaskableSetPolicy(_OnSets, MaskableActorCriticPolicy):
    pass
