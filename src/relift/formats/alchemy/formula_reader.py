"""One formula of an `.mln` file, with the type of each of its variables."""

from relift.errors import ReliftError, did_you_mean
from relift.formats.alchemy.formulas import (
    AND,
    ARITHMETIC,
    BUILT_IN_FUNCTIONS,
    COMPARISONS,
    CONNECTIVES,
    EITHER_SIGN,
    EXISTS,
    FORALL,
    IFF,
    NOT,
    OR,
    Compound,
    Constant,
    Formula,
    MlnModel,
    atoms,
)
from relift.formats.alchemy.tokens import Token, Tokens, as_constant, is_variable
from relift.logic.terms import Struct, Term, Var, variables

MAX_NESTING = 40
MAX_TERMS = 1000
MAX_EQUIVALENCES = 6
"""The most uses of `<=>` in a formula. Each doubles the work of grounding its two sides."""

BUILT_IN_PREDICATES = {
    "greaterThan": ">",
    "lessThan": "<",
    "greaterThanEq": ">=",
    "lessThanEq": "<=",
}


def read_constant(tokens: Tokens) -> Constant:
    sign = "-" if tokens.accept("-") else ""
    kind, text, _ = tokens.peek()
    named = kind in ("word", "string") and not sign and not is_variable(text)
    if not named and not (kind == "number" and text.isdigit()):
        raise tokens.unexpected("a constant: a capitalised name, a whole number or a string")
    return as_constant(sign + tokens.take().text)


class FormulaReader:
    def __init__(self, tokens: Tokens, model: MlnModel) -> None:
        self.types: dict[Var, str] = {}
        self.per_constant: dict[Var, None] = {}
        self.indivisible = False
        self._computed_types: dict[Var, str] = {}
        """The type of `Up`'s argument for the `t` of `Up(t + 1)`, if nothing else gives one."""
        self._tokens = tokens
        self._model = model
        self._scope: dict[str, Var] = {}
        self._terms = self._equivalences = self._quantifiers = 0

    def read(self) -> Formula:
        """A leading FORALL is dropped, since free variables are universal already."""
        while self._at_quantifier() == FORALL:
            self._quantified_names()
        formula = self._formula(0, 0)
        self.types = self._computed_types | self.types
        for variable in variables(*atoms(formula)):
            if variable not in self.types:
                name = variable.name.partition("#")[0]
                raise ReliftError(f"{name} is in no predicate, so nothing says what its type is")
        return formula

    def _formula(self, level: int, depth: int) -> Formula:
        if level == len(CONNECTIVES):
            return self._unary(depth)
        operator, parts = CONNECTIVES[level], [self._formula(level + 1, depth)]
        while self._tokens.accept(operator):
            depth += operator not in (AND, OR)
            self._equivalences += operator == IFF
            if self._equivalences > MAX_EQUIVALENCES:
                raise ReliftError(f"a formula may use <=> at most {MAX_EQUIVALENCES} times")
            parts.append(self._formula(level + 1, depth))
            if operator not in (AND, OR):
                parts = [Compound(operator, tuple(parts))]
        return parts[0] if len(parts) == 1 else Compound(operator, tuple(parts))

    def _unary(self, depth: int) -> Formula:
        self._check_size(depth)
        tokens = self._tokens
        if tokens.accept(NOT):
            return Compound(NOT, (self._unary(depth + 1),))
        if tokens.accept(EITHER_SIGN):
            return Compound(EITHER_SIGN, (self._atom(depth),))
        if closer := {"(": ")", "[": "]"}.get(tokens.peek().text):
            self.indivisible |= tokens.take().text == "["
            formula = self._formula(0, depth + 1)
            tokens.expect(closer, f"a connective or {closer}")
            return formula
        if quantifier := self._at_quantifier():
            self._quantifiers += 1
            new = {name: Var(f"{name}#{self._quantifiers}") for name in self._quantified_names()}
            outer, self._scope = self._scope, self._scope | new
            body = self._formula(0, depth + 1)
            self._scope = outer
            used = tuple(v for v in variables(*atoms(body)) if v in new.values())
            return Compound(quantifier, (body,), used) if used else body
        return self._atom(depth)

    def _at_quantifier(self) -> str | None:
        word = self._tokens.peek().text.upper()
        return word if word in (EXISTS, FORALL) and self._tokens.peek(1).kind == "word" else None

    def _quantified_names(self) -> list[str]:
        self._tokens.take()
        names = [self._tokens.word("a variable")]
        while self._tokens.accept(","):
            names.append(self._tokens.word("a variable"))
        if not all(map(is_variable, names)):
            raise ReliftError("a quantifier takes variables, which start with a small letter")
        return names

    def _atom(self, depth: int) -> Formula:
        tokens = self._tokens
        name = tokens.peek().text
        signature = self._model.signatures.get(name)
        if signature and not signature.is_function:
            return self._application(name, signature.types, depth)
        if not signature and name in BUILT_IN_PREDICATES:
            return self._application(BUILT_IN_PREDICATES[name], ("", ""), depth)
        left = self._term(0, depth)
        if (operator := tokens.peek().text) not in (*COMPARISONS, "!="):
            raise tokens.unexpected("a predicate's arguments or a comparison")
        tokens.take()
        sides = left, self._term(0, depth)
        return Compound(NOT, (Struct("=", sides),)) if operator == "!=" else Struct(operator, sides)

    def _term(self, level: int, depth: int) -> Term:
        if level == len(ARITHMETIC):
            return self._simple_term(depth)
        term = self._term(level + 1, depth)
        while self._tokens.peek().text in ARITHMETIC[level]:
            depth += 1
            term = Struct(self._tokens.take().text, (term, self._term(level + 1, depth)))
        return term

    def _simple_term(self, depth: int) -> Term:
        self._check_size(depth)
        tokens = self._tokens
        marked, token = tokens.accept("+"), tokens.peek()
        if token.kind == "word" and tokens.peek(1).text == "(" and not marked:
            return self._function(token, depth)
        if token.kind == "word" and is_variable(token.text):
            variable = self._scope.get(tokens.take().text, Var(token.text))
            if marked and token.text in self._scope:
                raise ReliftError("a quantified variable cannot have a +", token.where)
            if marked:
                self.per_constant[variable] = None
            return variable
        if marked or (token.kind in ("mark", "end") and token.text != "-"):
            raise tokens.unexpected("a variable" if marked else "an atom or a term")
        return read_constant(tokens)

    def _function(self, token: Token, depth: int) -> Term:
        name, signatures = token.text, self._model.signatures
        if name in signatures and signatures[name].is_function:
            return self._application(name, signatures[name].types[:-1], depth)
        if name in BUILT_IN_FUNCTIONS:
            return self._application(BUILT_IN_FUNCTIONS[name], ("", ""), depth)
        if name == "succ":
            return Struct("+", (*self._application(name, ("",), depth).args, 1))
        if name in ("concat", "substr") and name not in signatures:
            raise ReliftError(f"Alchemy's string built-in {name} is not supported", token.where)
        if name in signatures:
            raise ReliftError(f"{name} is a predicate, so it cannot be an argument", token.where)
        raise ReliftError(f"{name} is not declared{did_you_mean(name, signatures)}", token.where)

    def _application(self, name: str, types: tuple[str, ...], depth: int) -> Struct:
        """A name and its arguments. An empty type is that of any number."""
        tokens = self._tokens
        token, args = tokens.take(), []
        if tokens.accept("(") and not tokens.accept(")"):
            args.append(self._term(0, depth + 1))
            while tokens.accept(","):
                args.append(self._term(0, depth + 1))
            tokens.expect(")", "a comma or )")
        if len(args) != len(types):
            cause = f"{token.text} takes {len(types)} arguments, but has {len(args)} here"
            raise ReliftError(cause, token.where)
        for arg, kind in zip(args, types, strict=True):
            if kind and isinstance(arg, str | int):
                self._model.constants[kind].add(arg)
            elif kind and isinstance(arg, Struct):
                self._computed_types |= dict.fromkeys(variables(arg), kind)
            elif kind and isinstance(arg, Var) and self.types.setdefault(arg, kind) != kind:
                variable = arg.name.partition("#")[0]
                cause = f"{variable} has the type {self.types[arg]}, but {token.text} wants {kind}"
                raise ReliftError(cause, token.where)
        return Struct(name, tuple(args))

    def _check_size(self, depth: int) -> None:
        self._terms += 1
        if depth > MAX_NESTING:
            raise ReliftError(f"this formula is nested deeper than the limit of {MAX_NESTING}")
        if self._terms > MAX_TERMS:
            raise ReliftError(f"this formula has more terms than the limit of {MAX_TERMS:,}")
