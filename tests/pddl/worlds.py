"""Small domains of our own, each with a generator of problems of any size."""

import random
import re
from copy import copy
from itertools import pairwise, product

COURIER = """
(define (domain courier)
  (:types van parcel town)
  (:predicates (road ?a ?b - town) (parked ?v - van ?t - town) (lies ?p - parcel ?t - town)
               (holds ?v - van ?p - parcel) (idle ?v - van))
  (:action drive :parameters (?v - van ?a ?b - town)
    :precondition (and (parked ?v ?a) (road ?a ?b))
    :effect (and (not (parked ?v ?a)) (parked ?v ?b)))
  (:action collect :parameters (?v - van ?p - parcel ?t - town)
    :precondition (and (parked ?v ?t) (lies ?p ?t) (idle ?v))
    :effect (and (not (lies ?p ?t)) (not (idle ?v)) (holds ?v ?p)))
  (:action hand-over :parameters (?v - van ?p - parcel ?t - town)
    :precondition (and (parked ?v ?t) (holds ?v ?p))
    :effect (and (lies ?p ?t) (idle ?v) (not (holds ?v ?p)))))
"""

PLATES = """
(define (domain plates)
  (:predicates (under ?x ?y) (down ?x) (bare ?x))
  (:action lay :parameters (?x ?y)
    :precondition (and (bare ?x) (under ?y ?x))
    :effect (and (down ?x) (bare ?y) (not (under ?y ?x))))
  (:action raise :parameters (?x ?y)
    :precondition (and (bare ?x) (bare ?y) (down ?x) (not (= ?x ?y)))
    :effect (and (under ?y ?x) (not (down ?x)) (not (bare ?y))))
  (:action shift :parameters (?x ?y ?z)
    :precondition (and (bare ?x) (bare ?z) (under ?y ?x) (not (= ?x ?z)))
    :effect (and (under ?z ?x) (bare ?y) (not (under ?y ?x)) (not (bare ?z)))))
"""

RAFT = """
(define (domain raft)
  (:types bank log stove)
  (:predicates (flows ?a ?b - bank) (afloat ?a - bank) (ashore ?l - log ?a - bank)
               (aboard ?l - log) (stands ?s - stove ?a - bank) (cold ?s - stove))
  (:action drift :parameters (?a ?b - bank)
    :precondition (and (afloat ?a) (flows ?a ?b))
    :effect (and (afloat ?b) (not (afloat ?a))))
  (:action gather :parameters (?l - log ?a - bank)
    :precondition (and (afloat ?a) (ashore ?l ?a))
    :effect (and (aboard ?l) (not (ashore ?l ?a))))
  (:action light :parameters (?s - stove ?l - log ?a - bank)
    :precondition (and (afloat ?a) (stands ?s ?a) (aboard ?l) (cold ?s))
    :effect (and (not (cold ?s)) (not (aboard ?l)))))
"""

HALLS = """
(define (domain halls)
  (:types hall - place lamp fan - device)
  (:constants porch - hall)
  (:predicates (door ?a ?b - hall) (in ?h - hall) (fitted ?d - (either lamp fan) ?h - hall)
               (running ?d - device) (is ?h - hall) (goal_in ?h - hall))
  (:functions (total-cost) - number (width ?h - hall) - number)
  (:action walk :parameters (?a ?b - hall)
    :precondition (and (in ?a) (or (door ?a ?b) (door ?b ?a)))
    :effect (and (in ?b) (not (in ?a)) (increase (total-cost) (width ?b))))
  (:action flip :parameters (?h - hall)
    :precondition (and (in ?h) (exists (?d - device) (fitted ?d ?h)))
    :effect (and (increase (total-cost) 2)
                 (forall (?d - (either lamp fan))
                   (and (when (and (fitted ?d ?h) (running ?d)) (not (running ?d)))
                        (when (and (fitted ?d ?h) (not (running ?d))) (running ?d))))))
  (:action seal :parameters (?h - hall)
    :precondition (and (in ?h) (not (= ?h porch))
                       (forall (?d - device) (imply (fitted ?d ?h) (not (running ?d)))))
    :effect (and (is ?h) (when (not (is porch)) (goal_in ?h)))))
"""

VAULTS = """
(define (domain vaults)
  (:types room key gem)
  (:predicates (in ?r - room) (open ?r - room) (next ?a ?b - room) (fits ?k - key ?r - room)
               (hangs ?k - key ?r - room) (has ?k - key) (rests ?g - gem ?r - room)
               (covers ?a ?b - gem) (got ?g - gem))
  (:action enter :parameters (?a ?b - room)
    :precondition (and (in ?a) (next ?a ?b) (open ?b)) :effect (and (in ?b) (not (in ?a))))
  (:action unhook :parameters (?k - key ?a - room)
    :precondition (and (in ?a) (hangs ?k ?a)) :effect (and (has ?k) (not (hangs ?k ?a))))
  (:action unlock :parameters (?k - key ?a ?b - room)
    :precondition (and (in ?a) (next ?a ?b) (has ?k) (fits ?k ?b)) :effect (open ?b))
  (:action take :parameters (?g - gem ?a - room)
    :precondition (and (in ?a) (rests ?g ?a) (forall (?h - gem) (imply (covers ?h ?g) (got ?h))))
    :effect (got ?g)))
"""


TROLLEY = """
(define (domain trolley)
  (:types bay crate)
  (:predicates (halted ?b - bay) (sits ?c - crate ?b - bay) (hooked ?c - crate))
  (:action roll :parameters (?a ?b - bay)
    :precondition (and (halted ?a) (not (= ?a ?b)))
    :effect (and (halted ?b) (not (halted ?a))
                 (forall (?c - crate) (when (hooked ?c) (and (sits ?c ?b) (not (sits ?c ?a)))))))
  (:action hook :parameters (?c - crate ?b - bay)
    :precondition (and (halted ?b) (sits ?c ?b)) :effect (hooked ?c))
  (:action unhook :parameters (?c - crate) :effect (not (hooked ?c))))
"""

ORCHARD = """
(define (domain orchard)
  (:predicates (path ?a ?b) (north ?a ?b) (on ?a) (bare ?a) (planted ?a))
  (:action stroll :parameters (?a ?b)
    :precondition (and (on ?a) (path ?a ?b) (bare ?b))
    :effect (and (on ?b) (not (on ?a)) (bare ?a) (not (bare ?b))))
  (:action plant :parameters (?a ?b)
    :precondition (and (on ?a) (north ?a ?b) (bare ?b))
    :effect (and (planted ?b) (not (bare ?b)))))
"""


def problem(objects, facts, goals):
    return (
        f"(define (problem p) (:domain d)\n (:objects {objects})\n"
        f" (:init {' '.join(facts)})\n (:goal (and {' '.join(goals)})))\n"
    )


def names(stem, count):
    return [f"{stem}{number}" for number in range(count)]


def typed(**groups):
    return " ".join(f"{' '.join(items)} - {kind}" for kind, items in groups.items())


def courier(size, rng):
    towns, parcels, vans = names("t", size + 2), names("p", size), names("v", 1 + size // 4)
    roads = [(town, rng.choice(towns[max(0, n - 2) : n])) for n, town in enumerate(towns) if n]
    facts = [f"(road {a} {b}) (road {b} {a})" for a, b in roads]
    facts += [f"(parked {van} {rng.choice(towns)}) (idle {van})" for van in vans]
    facts += [f"(lies {parcel} {rng.choice(towns)})" for parcel in parcels]
    goals = [f"(lies {parcel} {rng.choice(towns)})" for parcel in parcels]
    return problem(typed(van=vans, parcel=parcels, town=towns), facts, goals)


def plates(size, rng):
    items = names("x", size + 2)

    def piles():
        made = []
        for item in rng.sample(items, len(items)):
            if made and rng.random() < 0.8:
                rng.choice(made).append(item)
            else:
                made.append([item])
        stacked = [f"(under {low} {high})" for pile in made for low, high in pairwise(pile)]
        return stacked + [f"(down {p[0]})" for p in made], [f"(bare {p[-1]})" for p in made]

    start, tops = piles()
    return problem(" ".join(items), start + tops, piles()[0])


def raft(size, rng):
    banks, logs, stoves = names("b", size + 3), names("l", size), names("s", size)
    facts = ["(afloat b0)", *(f"(flows {a} {b})" for a, b in pairwise(banks))]
    facts += [f"(ashore {log} {rng.choice(banks[:-1])})" for log in logs]
    facts += [f"(stands {stove} {banks[-1]}) (cold {stove})" for stove in stoves]
    goals = ["(forall (?s - stove) (not (cold ?s)))"]
    return problem(typed(bank=banks, log=logs, stove=stoves), facts, goals)


def halls(size, rng):
    rooms, lamps = ["porch", *names("h", size + 1)], names("l", size)
    facts = [f"(door {room} {rng.choice(rooms[:n])})" for n, room in enumerate(rooms) if n]
    facts += ["(in porch)", *(f"(= (width {room}) {n + 1})" for n, room in enumerate(rooms))]
    devices = [*lamps, "f"]
    facts += [f"(fitted {device} {room})" for device, room in zip(devices, rooms[1:], strict=True)]
    facts += [f"(running {device})" for device in devices if rng.random() < 0.5]
    goals = [rng.choice(["(running %s)", "(not (running %s))"]) % device for device in devices]
    return problem(typed(hall=rooms[1:], lamp=lamps, fan=["f"]), facts, [*goals, "(in porch)"])


def vaults(size, rng):
    rooms, keys, gems = names("r", size + 3), names("k", size + 3), names("g", size + 1)
    facts = ["(in r0) (open r0)", *(f"(rests {gem} {rng.choice(rooms)})" for gem in gems)]
    for n, room in enumerate(rooms[1:], 1):
        other = rng.choice(rooms[max(0, n - 2) : n])
        lock = f"(fits k{n} {room}) (hangs k{n} {rng.choice(rooms[:n])})"
        facts += [
            f"(next {room} {other}) (next {other} {room})",
            rng.choice([lock, f"(open {room})"]),
        ]
    facts += [f"(covers {above} {below})" for above, below in pairwise(gems)]
    return problem(typed(room=rooms, key=keys, gem=gems), facts, [f"(got {gems[-1]})"])


def trolley(size, rng):
    bays, crates = names("b", size + 2), names("c", size)
    start, goals = ([f"(sits {crate} {rng.choice(bays)})" for crate in crates] for _ in range(2))
    return problem(typed(bay=bays, crate=crates), ["(halted b0)", *start], goals)


def orchard(size, rng):
    """A grid, of which all but the southern row is to be planted. A tree blocks the way."""
    cells = list(product(range(2 + size % 3), range(2 + size // 3)))
    name, start = "c{0[0]}-{0[1]}".format, rng.choice(cells)
    facts = [f"({'on' if cell == start else 'bare'} {name(cell)})" for cell in cells]
    for a, b in product(cells, cells):
        facts += [f"(path {name(a)} {name(b)})"] * (abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1)
        facts += [f"(north {name(a)} {name(b)})"] * (b == (a[0], a[1] + 1))
    goals = [f"(planted {name(cell)})" for cell in cells if cell[1]]
    return problem(" ".join(map(name, cells)), facts, goals)


WORLDS = {
    "trolley": (TROLLEY, trolley),
    "orchard": (ORCHARD, orchard),
    "vaults": (VAULTS, vaults),
    "courier": (COURIER, courier),
    "plates": (PLATES, plates),
    "raft": (RAFT, raft),
    "halls": (HALLS, halls),
}


def write_world(name, folder, sizes, seed=0, change=str):
    """The paths of a domain, and of a problem of each size."""
    text, generate = WORLDS[name]
    texts = [text, *(generate(size, random.Random(seed + n)) for n, size in enumerate(sizes))]
    paths = [folder / "domain.pddl", *(folder / f"{seed}-{n}.pddl" for n in range(len(sizes)))]
    for path, content in zip(paths, texts, strict=True):
        path.write_text(change(content))
    return paths[0], paths[1:]


def twin(state):
    """A PlainState that can go its own way."""
    other = copy(state)
    other.facts, other._index = set(state.facts), {}
    return other


def _lists(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text.lower())):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0][0]


def _text(item):
    return item if isinstance(item, str) else f"({' '.join(map(_text, item))})"


def shuffled(text, seed=0):
    """The same file with its actions, predicates, objects, facts and conjuncts in another order."""
    rng = random.Random(seed)

    def mixed(items):
        return rng.sample(items, len(items))

    def visit(item):
        if isinstance(item, str) or not item:
            return item
        head, *rest = map(visit, item)
        if head in ("and", "or", ":init", ":predicates"):
            return [head, *mixed(rest)]
        if head == ":objects":
            groups = re.findall(r"(.+?)( - \S+|$)", " ".join(rest))
            return [head, *mixed([n + kind for some, kind in groups for n in some.split()])]
        actions = [part for part in rest if part[:1] == [":action"]]
        return [head, *(part for part in rest if part not in actions), *mixed(actions)]

    return _text(visit(_lists(text)))


_KEYWORDS = """define domain problem and or not imply exists forall when either object increase
    total-cost number minimize""".split()  # noqa: SIM905


def scrambled(text, seed=0):
    """The same file, shuffled, and with every name replaced by one that says nothing."""

    def rename(match):
        word = match[0]
        return (
            word if word in _KEYWORDS else f"n{random.Random(f'{seed} {word}').getrandbits(40):x}"
        )

    return re.sub(r"(?<![\w:-])[a-z][\w-]*", rename, shuffled(text, seed))
