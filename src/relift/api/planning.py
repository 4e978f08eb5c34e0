"""`skills` and `solve`: options from small PDDL problems, and plans for large ones."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from relift.core.options.comments import read_comments
from relift.core.options.model import OptionSet
from relift.errors import Location, ReliftError, located
from relift.experiments.context import RecordedSettings, random_stream
from relift.experiments.specification import GivenSettings, read_settings
from relift.files import outputs, read_text
from relift.knowledge.catalog import GivenKnowledge, as_knowledge
from relift.knowledge.options import Options
from relift.planning.solve import Plan, find_plan
from relift.tasks.pddl.reader import load_domain, load_problem
from relift.tasks.pddl.task import PddlTask


def skills(
    domain: str | Path,
    problems: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    from_: GivenKnowledge | None = None,
    seed: int = 0,
    settings: GivenSettings = None,
    overwrite: bool = False,
) -> Options:
    """Learn options from small problems, which are files or folders, or revise those of `from_`."""
    from relift.planning.learn import learn_skills
    from relift.planning.revision import revise_skills
    from relift.planning.settings import PlanningSettings

    with outputs(out, overwrite=overwrite):
        chosen = RecordedSettings(read_settings(settings))[PlanningSettings]
        task = PddlTask.load(domain, [problems] if isinstance(problems, str | Path) else problems)
        earlier = None if from_ is None else _with_comments(from_)
    rng = random_stream(seed, "skills")
    with located(Location(str(domain))):
        if earlier is None:
            knowledge = Options(learn_skills(task, chosen, rng))
        else:
            knowledge = Options(revise_skills(task, earlier, chosen, rng))
    if out is not None:
        knowledge.save(out, overwrite)
    return knowledge


def solve(
    knowledge: GivenKnowledge, domain: str | Path, problem: str | Path, *, seed: int = 0
) -> Plan:
    """Follow some options through a problem. The result is false if they find no plan."""
    option_set, model = _option_set(knowledge), load_domain(domain)
    task = PddlTask(str(problem), model, [load_problem(problem, model)])
    with located(Location(str(problem))):
        return find_plan(task, option_set, random_stream(seed, "solve"))


def _with_comments(given: GivenKnowledge) -> OptionSet:
    """The options, with the comments of their file but for those that Relift writes in any."""
    option_set = _option_set(given)
    if not isinstance(given, str | Path):
        return option_set
    usual = Options(OptionSet()).body().splitlines()
    comments = read_comments(read_text(given)).items()
    own = {line: [text for text in texts if text not in usual] for line, texts in comments}
    return replace(option_set, comments=own)


def _option_set(given: GivenKnowledge) -> OptionSet:
    knowledge = as_knowledge(given)
    if not isinstance(knowledge, Options):
        where = Location(str(given), 1) if isinstance(given, str | Path) else None
        raise ReliftError(f"expected options, not knowledge of kind {knowledge.kind}", where)
    return knowledge.option_set
