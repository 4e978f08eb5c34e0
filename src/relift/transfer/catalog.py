"""The kinds of knowledge, agents and sections of settings, by the names that users see."""

from pathlib import Path

from relift.core.agent import Standalone
from relift.errors import Location, ReliftError, located
from relift.files import read_text, refuse_newer_format
from relift.logic.reader import read_clauses
from relift.logic.terms import Clause, Struct
from relift.registry import Registry
from relift.settings import Section
from relift.transfer.knowledge import FORMAT, Knowledge

GivenKnowledge = Knowledge | Path | str

KINDS: Registry[type[Knowledge]] = Registry(
    "kind of knowledge",
    {
        "mln_q": "transfer.kinds.mln_q:MlnQ",
        "mln_policy": "transfer.kinds.mln_policy:MlnPolicy",
        "macro": "transfer.kinds.macro:Macro",
        "value_function": "transfer.kinds.value_function:ValueFunction",
        "rule_set": "transfer.kinds.rule_set:RuleSet",
        "options": "transfer.kinds.options:Options",
        "candidates": "transfer.kinds.candidates:Candidates",
    },
)

AGENTS: Registry[type[Standalone]] = Registry(
    "kind of agent",
    {
        "sarsa": "agents.sarsa.learner:Sarsa",
        "rrl": "agents.rrl.learner:RrlTg",
        "guided": "transfer.uses.guided:GuidedSarsa",
        "follower": "transfer.uses.follower:Follower",
        "mln": "transfer.uses.mln_learner:MlnLearner",
    },
)

SECTIONS: Registry[type[Section]] = Registry(
    "section",
    {
        "sarsa": "agents.sarsa.learner:SarsaSettings",
        "rrl": "agents.rrl.learner:RrlSettings",
        "search": "induction.clauses.search:SearchSettings",
        "tilde": "induction.trees.tilde:TildeSettings",
        "mln": "transfer.distil.mln:MlnSettings",
        "mln_only": "transfer.uses.mln_learner:MlnLearnerSettings",
        "macro": "transfer.distil.macro:MacroSettings",
        "rule_set": "transfer.distil.rule_set:RuleSetSettings",
        "planning": "transfer.planning.settings:PlanningSettings",
        "skill": "transfer.distil.skill:SkillSettings",
        "value_function": "transfer.distil.value_function:MappingSettings",
        "demonstration": "transfer.uses.demonstration:DemonstrationSettings",
        "advice": "transfer.uses.advice:AdviceSettings",
        "policy_reuse": "transfer.uses.reuse:ReuseSettings",
        "q_bonus": "transfer.uses.bonus:BonusSettings",
        "guidance": "transfer.uses.guidance:GuidanceSettings",
        "auto": "transfer.uses.auto:AutoSettings",
        "auto_rules": "transfer.distil.faithful:FaithfulSettings",
    },
)


def as_knowledge(given: GivenKnowledge) -> Knowledge:
    if isinstance(given, Knowledge):
        return given
    if not isinstance(given, str | Path):
        cause = f"expected knowledge or its file, not a value of type {type(given).__name__}"
        raise ReliftError(f"{cause}; relift.distill makes knowledge from an agent")
    if Path(given).is_dir():
        cause = "this is a folder, not a knowledge file; relift distill makes one from an agent"
        raise ReliftError(cause, Location(str(given)))
    return load_knowledge(given)


def load_knowledge(path: Path | str) -> Knowledge:
    return parse_knowledge(read_text(path), str(path))


def parse_knowledge(text: str, source: str = "<knowledge>") -> Knowledge:
    clauses = read_clauses(text, source)
    return knowledge_from(clauses, clauses[0].where if clauses else Location(source, 1))


def knowledge_from(clauses: list[Clause], where: Location | None) -> Knowledge:
    with located(where):
        match clauses[0].head if clauses else None:
            case Struct(
                "relift", (Struct("format", (int(number),)), Struct("kind", (str(kind),)))
            ) if number >= 1:
                refuse_newer_format(number, FORMAT)
                return KINDS[kind].parse(clauses[1:])
        raise ReliftError(f"a knowledge file starts with relift(format({FORMAT}), kind(...)).")
