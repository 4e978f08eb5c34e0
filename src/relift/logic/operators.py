"""The operators that the reader and the writer share: SWI-Prolog's, and those of mode files."""

_TABLE = [
    (1200, "xfx", ":- --> =>"),
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic static discontiguous initialization multifile table public volatile"),
    (1150, "fx", "meta_predicate module_transparent thread_initialization thread_local"),
    (1105, "xfy", "|"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ","),
    (900, "fy", "\\+"),
    (800, "xfx", ":="),
    (700, "xfx", "=@= \\=@= as :< >:<"),
    (700, "xfx", "= \\= == \\== @< @> @=< @>= =.. is =:= =\\= < > =< >="),
    (600, "xfy", ":"),
    (500, "yfx", "+ - /\\ \\/"),
    (400, "yfx", "* / // mod rem div rdiv xor << >>"),
    (200, "xfx", "**"),
    (200, "xfy", "^"),
    (200, "fy", "- + \\ # +-"),
    (1, "fx", "$"),
]

SHAPES = ("xfx", "xfy", "yfx", "fx", "fy")


class Operators:
    """The standard operators, and any that a file declares."""

    def __init__(self) -> None:
        self.prefix: dict[str, tuple[int, int]] = {}
        """Each one's priority, and the highest that its operand may have."""
        self.infix: dict[str, tuple[int, int, int]] = {}
        """Each one's priority, and the highest that its left and right operands may have."""
        for priority, shape, names in _TABLE:
            for name in names.split():
                self.declare(priority, shape, name)

    def declare(self, priority: int, shape: str, name: str) -> None:
        right = priority - (shape[-1] == "x")
        if len(shape) == 2:
            self.prefix[name] = priority, right
        else:
            self.infix[name] = priority, priority - (shape[0] == "x"), right


STANDARD = Operators()
PREFIX, INFIX = STANDARD.prefix, STANDARD.infix
