"""The kinds of saved agent and the sections of settings, by the names that users see."""

from relift.core.agent import Standalone
from relift.registry import Registry
from relift.settings import Section

AGENTS: Registry[type[Standalone]] = Registry(
    "kind of agent",
    {
        "actor-critic": "agents.actor_critic.learner:ActorCritic",
        "advised": "transfer.auto.advised:Advised",
        "sarsa": "agents.sarsa.learner:Sarsa",
        "rrl": "agents.rrl.learner:RrlTg",
        "guided": "transfer.auto.format_1:GuidedSarsa",
        "follower": "transfer.auto.format_1:Follower",
        "mln": "transfer.mln.learner:MlnLearner",
    },
)

SECTIONS: Registry[type[Section]] = Registry(
    "section",
    {
        "actor_critic": "agents.actor_critic.settings:ActorCriticSettings",
        "sarsa": "agents.sarsa.learner:SarsaSettings",
        "rrl": "agents.rrl.learner:RrlSettings",
        "search": "induction.clauses.search:SearchSettings",
        "tilde": "induction.trees.tilde:TildeSettings",
        "mln": "transfer.mln.distillation:MlnSettings",
        "mln_only": "transfer.mln.learner:MlnLearnerSettings",
        "macro": "transfer.related.macro:MacroSettings",
        "rule_set": "transfer.related.rule_set:RuleSetSettings",
        "planning": "planning.settings:PlanningSettings",
        "skill": "transfer.options.distillation:SkillSettings",
        "value_function": "transfer.related.value_function:MappingSettings",
        "demonstration": "transfer.mln.demonstration:DemonstrationSettings",
        "advice": "transfer.related.advice:AdviceSettings",
        "policy_reuse": "transfer.related.reuse:ReuseSettings",
        "q_bonus": "transfer.related.bonus:BonusSettings",
        "guidance": "transfer.related.guidance:GuidanceSettings",
        "auto": "transfer.auto.method:AutoSettings",
        "auto_rules": "transfer.auto.dagger:DaggerSettings",
    },
)
