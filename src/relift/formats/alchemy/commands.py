"""Weight learning and inference on Alchemy's files, with the optimiser that transfer uses."""

import logging
from collections.abc import Sequence
from itertools import compress, product
from pathlib import Path

from relift.errors import Location, ReliftError, did_you_mean, located
from relift.files import outputs, write_atomically
from relift.formats.alchemy.database import Database, read_database
from relift.formats.alchemy.fitting import LearnedMln, fit, probabilities
from relift.formats.alchemy.formulas import MlnModel, atoms
from relift.formats.alchemy.model_reader import read_model
from relift.formats.alchemy.network import Network
from relift.logic.reader import collection_paused

Files = Path | str | Sequence[Path | str]
Names = str | Sequence[str]

log = logging.getLogger("relift")


@collection_paused()
def learn(
    model: Path | str,
    evidence: Files,
    query: Names,
    out: Path | str | None = None,
    prior_std: float = 2.0,
    overwrite: bool = False,
) -> LearnedMln:
    """Learn the weights of an `.mln` file, so that it predicts `query` in some `.db` files.

    A weight that the file already gives is the mean of that formula's prior.
    """
    with outputs(out, overwrite=overwrite):
        network = _ground(model, evidence, query)
    if not network.statements:
        raise ReliftError("this model has no formula to learn a weight for", Location(str(model)))
    if not network.true.any():
        log.warning("The training data has no true query atom")
    learned = fit(network, prior_std)
    if out:
        write_atomically(out, str(learned))
    return learned


@collection_paused()
def infer(
    model: Path | str,
    evidence: Files,
    query: Names,
    out: Path | str | None = None,
    overwrite: bool = False,
    *,
    samples: int | None = None,
    seed: int = 0,
) -> dict[str, float]:
    """The probability of each atom of `query` whose truth the `.db` files do not state.

    It is exact, except in large sets of atoms that depend on each other. There MC-SAT draws
    `samples` worlds: by default, as many as take a few seconds.
    """
    with outputs(out, overwrite=overwrite):
        network = _ground(model, evidence, query)
    chances, unknown = probabilities(network, samples, seed), ~(network.true | network.false)
    found: dict[str, float] = {}
    for name, predicate in network.predicates.items():
        rows, words = predicate.all_rows(), (map(str, domain) for domain in predicate.domains)
        texts = (f"{name}({','.join(args)})" if args else name for args in product(*words))
        found.update(compress(zip(texts, chances[rows].tolist(), strict=True), unknown[rows]))
    if not found:
        log.warning("The evidence leaves no atom of %s unknown", ", ".join(network.predicates))
    if out:
        write_atomically(out, results_text(found))
    return found


def results_text(found: dict[str, float]) -> str:
    return "".join(f"{atom} {chance:.9g}\n" for atom, chance in found.items())


def read_evidence(model: MlnModel, evidence: Files, query: list[str]) -> Database:
    """The database. Warnings say where Alchemy would understand the files differently."""
    paths = [evidence] if isinstance(evidence, Path | str) else evidence
    database = read_database(paths, model, query)
    used = {atom.name for statement in model.statements for atom in atoms(statement.formula)}
    absent = [name for name, listed in database.items() if name in used and not listed]
    if absent := [name for name in absent if name not in query]:
        log.warning("Taken as false everywhere, for lack of any evidence: %s", ", ".join(absent))
    if split := [s for s in model.statements if s.has_several_clauses and not s.indivisible]:
        log.warning(
            "%s: this formula counts as a whole, where Alchemy would share its weight among its "
            "clauses unless it stood in [ ]; the model has %d such",
            split[0].where,
            len(split),
        )
    return database


def _ground(path: Path | str, evidence: Files, query: Names) -> Network:
    model = read_model(path)
    words = query.replace(",", " ").split() if isinstance(query, str) else query
    names = list(dict.fromkeys(words))
    known = [name for name, signature in model.signatures.items() if not signature.is_function]
    with located(Location(str(path))):
        for name in names or [""]:
            if name not in known:
                hint = did_you_mean(name, known)
                raise ReliftError(f"the query {name!r} is not one of its predicates{hint}")
        return Network(model, read_evidence(model, evidence, names), names)
