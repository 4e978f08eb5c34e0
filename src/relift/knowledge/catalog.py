"""The kinds of knowledge by the names that their files give, and the reading of those files."""

from pathlib import Path

from relift.errors import Location, ReliftError, located
from relift.files import read_text, refuse_newer_format
from relift.knowledge.base import FORMAT, Knowledge
from relift.logic.reader import read_clauses
from relift.logic.terms import Clause, Struct
from relift.registry import Registry

GivenKnowledge = Knowledge | Path | str

KINDS: Registry[type[Knowledge]] = Registry(
    "kind of knowledge",
    {
        "mln_q": "knowledge.mln_q:MlnQ",
        "mln_policy": "knowledge.mln_policy:MlnPolicy",
        "macro": "knowledge.macro:Macro",
        "value_function": "knowledge.value_function:ValueFunction",
        "rule_set": "knowledge.rule_set:RuleSet",
        "options": "knowledge.options:Options",
        "candidates": "knowledge.candidates:Candidates",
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
