"""Aleph's files: the background in `.b`, the positives in `.f`, and the negatives in `.n`.

SWI-Prolog's Aleph pack has all three in one `.pl` file.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relift.arrays import Bools
from relift.errors import Location, ReliftError, located
from relift.files import read_text
from relift.formats.procedures import Procedure
from relift.logic.modes import parse_key
from relift.logic.operators import SHAPES, Operators
from relift.logic.prolog.interpreter import Interpreter
from relift.logic.reader import collection_paused, read_term, stream_clauses
from relift.logic.terms import (
    CONS,
    Clause,
    Key,
    Struct,
    Term,
    conjuncts,
    directive,
    key_of,
    key_text,
    matched,
    operands,
    split_list,
    variables,
)
from relift.logic.typos import check_background
from relift.logic.writer import term_text
from relift.settings import MAX_NUMBER

MAX_CONSULT_DEPTH = 50
PROLOG_SUFFIXES = (".pl", ".yap", ".prolog")
EXAMPLE_FILES = ("train_pos", "train_neg", "test_pos", "test_neg")
"""The settings that name files of examples."""
CONSTRAINT = ("aleph_false", 0)
"""The head of a constraint. Aleph 5's `false` is read as this."""
_POPPER_FILES = ("bk.pl", "exs.pl", "bias.pl")
_HARMLESS = (
    *("style_check", "set_prolog_flag", "discontiguous", "multifile", "encoding", "endif"),
    *("aleph", "aleph_read_all", "begin_bg", "end_bg", "use_rendering"),
    *("symmetric", "commutative", "positive_only", "abducible", "source"),
)
_IN_A_NOTEBOOK = read_term("if(current_predicate(use_rendering/1))")
_SECTIONS = {"begin_in_pos": ".f", "begin_in_neg": ".n", "end_in_pos": "", "end_in_neg": ""}


class Setting(NamedTuple):
    value: Term
    where: Location | None = None


@dataclass(eq=False)
class AlephProblem:
    """What a `.b` file and the files that it consults declare."""

    where: Location
    clauses: list[Clause] = field(default_factory=list)
    sections: dict[str, list[Clause]] = field(default_factory=dict)
    """The examples in a `.pl` file, by the suffix that a file of their own would have."""
    dynamic: list[Key] = field(default_factory=list)
    heads: list[Procedure] = field(default_factory=list)
    bodies: list[Procedure] = field(default_factory=list)
    determinations: list[tuple[Key, Key]] = field(default_factory=list)
    settings: dict[str, Setting] = field(default_factory=dict)
    lazy: dict[Key, Location | None] = field(default_factory=dict)
    """The predicates that `lazy_evaluate` declares."""
    operators: Operators = field(default_factory=Operators)
    notes: dict[str, None] = field(default_factory=dict)
    """A warning for each feature of the files that is not supported."""
    interpreter: Interpreter = field(init=False)
    _examples: list[Clause] = field(default_factory=list, init=False)
    """The examples read so far, kept so that an error can name the line of one."""

    def note(self, cause: str, where: Location | None) -> None:
        if (text := str(ReliftError(cause, where))) not in self.notes:
            self.notes[text] = None
            logging.getLogger("relift").warning(text)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Around long work: pauses garbage collection, and gives errors the problem's file."""
        with located(self.where), collection_paused():
            try:
                yield
            except RecursionError:
                cause = "a variable of a rule stands for a list of over about 400 items"
                longest = max([*self.clauses, *self._examples], key=_longest_list, default=None)
                advice = "take such lists apart in the background"
                raise ReliftError(f"{cause}; {advice}", longest and longest.where) from None

    def defines(self, key: Key) -> bool:
        """Whether the files have a clause for a predicate."""
        predicate = self.interpreter.predicates.get(key)
        return bool(predicate and predicate.clauses and predicate.clauses[0].where)

    def head(self, example: Term) -> Procedure:
        """The first head mode that an example fits."""
        key = key_of(example)
        heads = [head for head in self.heads if key_of(head.goal) == key]
        if not heads:
            cause = f"no modeh declares {key_text(key)}, the examples' predicate"
            raise ReliftError(cause, self.where)
        for head in heads:
            if matched(head.goal, example) is not None:
                return head
        cause = f"the example {term_text(example)} does not fit {' or '.join(map(str, heads))}"
        raise ReliftError(cause, heads[0].where)

    def procedures(self, target: Key) -> list[Procedure]:
        """The body modes that the determinations allow for a target, in their order."""
        allowed: dict[Key, list[Procedure]] = {b: [] for h, b in self.determinations if h == target}
        for procedure in self.bodies:
            if (key := key_of(procedure.goal)) not in allowed:
                continue
            if key != target and not self.interpreter.knows(key):
                cause = f"{key_text(key)} is not defined, so its mode is left out"
                self.note(cause, procedure.where)
            else:
                allowed[key].append(procedure)
        return [procedure for procedures in allowed.values() for procedure in procedures]

    @collection_paused()
    def examples(self, stem: Path | str | None = None) -> tuple[list[Term], Bools]:
        """The positive atoms and then any negative ones, and whether each is positive.

        With no stem they are the problem's own, or those that `train_pos` and `train_neg` name.
        """
        sides = [self._named(n) if stem is None else None for n in ("train_pos", "train_neg")]
        stem = stem or self.where.file
        owner = self
        if is_one_file := str(stem).endswith(PROLOG_SUFFIXES):
            owner = self if Path(stem) == Path(self.where.file) else read_problem(stem)

        def usual(suffix: str) -> list[Clause]:
            if is_one_file:
                return owner.sections.get(suffix, [])
            path = with_suffix(stem, suffix)
            return self.read(path) if suffix == ".f" or os.path.lexists(path) else []

        pairs = zip(sides, (".f", ".n"), strict=True)
        return self._labelled(*(usual(suffix) if side is None else side for side, suffix in pairs))

    def test_examples(self) -> tuple[list[Term], Bools]:
        """The examples in any files that `test_pos` and `test_neg` name."""
        return self._labelled(self._named("test_pos") or [], self._named("test_neg") or [])

    def _named(self, name: str) -> list[Clause] | None:
        """The examples in the file, or the list of files, that a setting names."""
        if name not in self.settings:
            return None
        names, where = self.settings[name]
        folder, suffix = Path(where.file if where else "").parent, ".f" if "pos" in name else ".n"
        with located(where):
            paths = [_find([folder, Path()], file, ("", suffix)) for file in _listed(names)]
        return [clause for path in paths for clause in self.read(path)]

    def _labelled(
        self, positives: list[Clause], negatives: list[Clause]
    ) -> tuple[list[Term], Bools]:
        self._examples += [*positives, *negatives]
        atoms = atoms_of([*positives, *negatives])
        return atoms, np.arange(len(atoms)) < len(positives)

    def read(self, path: Path) -> list[Clause]:
        """A file of examples. Progol writes a negative one as `:- atom`."""
        clauses = stream_clauses(read_text(path), str(path), self.operators)
        if path.suffix == ".f":
            return list(clauses)
        return [c._replace(head=atom) if (atom := directive(c)) else c for c in clauses]


def atoms_of(examples: Sequence[Clause]) -> list[Term]:
    """The atoms of some examples, which must all be of one predicate."""
    for clause in examples:
        with located(clause.where):
            if clause.body or directive(clause) or variables(clause.head):
                raise ReliftError("an example must be a fact with no variables")
            if key_of(clause.head) != (first := key_of(examples[0].head)):
                raise ReliftError(f"the examples before this are of {key_text(first)}")
    return [clause.head for clause in examples]


def _longest_list(clause: Clause) -> int:
    longest, pending = 0, [clause.head, *clause.body]
    for term in pending:
        items, end = split_list(term)
        pending += [*items, *(end.args if isinstance(end, Struct) else ())]
        longest = max(longest, len(items))
    return longest


def read_atoms(texts: Iterable[str]) -> list[Term]:
    """The examples that an estimator is given as `X`."""
    places = ((str(text), f"X[{index}]") for index, text in enumerate(np.ravel(list(texts))))
    return atoms_of([Clause(read_term(text, name), (), Location(name)) for text, name in places])


def with_suffix(stem: Path | str, suffix: str) -> Path:
    """The file of a problem with this suffix. The stem may be `family` or `family.b`."""
    name = str(stem)
    return Path((name[:-2] if name.endswith((".b", ".f", ".n")) else name) + suffix)


@collection_paused()
def read_problem(stem: Path | str) -> AlephProblem:
    path = Path(stem) if str(stem).endswith(PROLOG_SUFFIXES) else with_suffix(stem, ".b")
    _refuse_poppers(Path(stem), path)
    problem = AlephProblem(Location(str(path)))
    Consulter(problem).consult(path, 0)
    problem.interpreter = Interpreter(problem.clauses, problem.dynamic)
    for key, predicate in problem.interpreter.predicates.items():
        if not predicate.clauses:
            continue
        first, last = predicate.clauses[0].where, predicate.clauses[-1].where
        if key == ("-->", 2):
            problem.note("grammar rules are not read", first)
        elif first and last and first.file != last.file:
            problem.note(f"{key_text(key)} is also defined in {first.file}; both are kept", last)
    return problem


def _refuse_poppers(stem: Path, background: Path) -> None:
    folder = stem.parent if stem.name in _POPPER_FILES else stem
    is_alephs = stem.name not in _POPPER_FILES and os.path.lexists(background)
    if not is_alephs and all(os.path.lexists(folder / name) for name in _POPPER_FILES):
        cause = f"this is a problem in Popper's layout ({', '.join(_POPPER_FILES)})"
        advice = "Relift reads Aleph's: modes and background in STEM.b, examples in STEM.f and .n"
        raise ReliftError(f"{cause}; {advice}", Location(str(folder)))


class Consulter:
    """Reads files into a problem, each at most once."""

    def __init__(self, problem: AlephProblem) -> None:
        self.problem = problem
        self.consulted: set[Path] = set()
        self._section = problem.clauses
        self._checks_singletons = True

    def consult(self, path: Path, depth: int) -> None:
        if depth > MAX_CONSULT_DEPTH:
            raise ReliftError(f"files consult each other more than {MAX_CONSULT_DEPTH} deep")
        text = read_text(path)
        if path.resolve() in self.consulted:
            return
        self.consulted.add(path.resolve())
        for clause in stream_clauses(text, str(path), self.problem.operators):
            if (goals := directive(clause)) is None:
                is_constraint = clause.head == "false" and clause.body
                self._section.append(
                    clause._replace(head=CONSTRAINT[0]) if is_constraint else clause
                )
                if clause.body and self._checks_singletons:
                    check_background([clause])
                continue
            with located(clause.where):
                for goal in conjuncts(goals):
                    for name in self.declare(goal, clause.where):
                        self.consult(_find([path.parent], name, (*PROLOG_SUFFIXES, "")), depth + 1)

    def declare(self, goal: Term, where: Location | None) -> list[Term]:
        """Record a directive, and give the files that it consults. Nothing is run."""
        problem = self.problem
        match goal:
            case Struct("modeh" | "modeb" | "mode" as kind, (recall, declared)):
                if recall != "*" and not (isinstance(recall, int) and 0 < recall <= MAX_NUMBER):
                    cause = f"a recall is * or a whole number from 1 to {MAX_NUMBER:,}"
                    raise ReliftError(f"{cause}, not {term_text(recall)}")
                most = recall if isinstance(recall, int) else None
                procedure = Procedure.parse(_with_named_types(declared), most, where)
                problem.heads += [procedure] if kind != "modeb" else []
                problem.bodies += [procedure] if kind != "modeh" else []
            case Struct("determination", (head, body)):
                problem.determinations.append((parse_key(head), parse_key(body)))
            case Struct("set" | "aleph_set", (str(name), value)):
                problem.settings.pop(name, None)  # The order counts, as `search` may set `evalfn`.
                problem.settings[name] = Setting(value, where)
            case Struct("lazy_evaluate", (key,)):
                problem.lazy[parse_key(key)] = where
            case Struct("noset" | "aleph_noset", (str(name),)):
                problem.settings.pop(name, None)
            case Struct("dynamic", (keys,)):
                problem.dynamic += [parse_key(k) for part in conjuncts(keys) for k in _listed(part)]
            case Struct("op", (int(priority), str(shape), names)) if shape in SHAPES:
                for word in _listed(names):
                    if not isinstance(word, str) or word in (",", "|") or not 0 < priority <= 1200:
                        raise ReliftError(f"cannot declare {term_text(goal)}")
                    problem.operators.declare(priority, shape, word)
            case Struct("style_check", (Struct(sign, ("singleton",)),)):
                self._checks_singletons = sign == "+"
            case Struct("use_module" | "ensure_loaded", (Struct("library", _), *_)):
                pass
            case Struct("consult" | "reconsult" | "ensure_loaded" | "include", (names,)):
                return _listed(names)
            case Struct(name, _) if name == CONS:
                return _listed(goal)
            case str(name) if name in _SECTIONS:
                suffix, background = _SECTIONS[name], problem.clauses
                self._section = problem.sections.setdefault(suffix, []) if suffix else background
            case _ if key_of(goal)[0] not in _HARMLESS and goal != _IN_A_NOTEBOOK:
                problem.note(f"the directive {term_text(goal)} is not run", where)
        return []


def _listed(term: Term) -> list[Term]:
    return split_list(term)[0] or [term]


def _with_named_types(mode: Term) -> Term:
    """A type may be any term, as in `+list(int)`. Its text becomes its name."""
    match mode:
        case Struct("+" | "-" | "#" as role, (Struct() as kind,)) if not variables(kind):
            return Struct(role, (term_text(kind),))
        case Struct(name, args):
            return Struct(name, tuple(map(_with_named_types, args)))
    return mode


def _find(folders: Sequence[Path], name: Term, suffixes: Sequence[str]) -> Path:
    parts = operands(name, "/")
    if all(isinstance(part, str) and "\0" not in part for part in parts):
        for folder, suffix in product(folders, suffixes):
            if os.path.isfile(path := folder / ("/".join(map(str, parts)) + suffix)):  # noqa: PTH113
                return path
    raise ReliftError(f"cannot find {term_text(name)} in {folders[0].resolve()}")
