"""Parse the part of R's grammar that formulas and conditions use, and write it out again.

Nothing here runs the text. A call is accepted only if its function is on the caller's list, so the
text written from a parse is safe to hand to R.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from oddpoint.errors import OddpointError
from oddpoint.tables.factors import number_label
from oddpoint.wording import printable

#: How tightly R binds each operator, from its help page ``Syntax``.
_COMPARISON, _SPECIAL, _ATOM = 5, 8, 12
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BINARY = {
    **{"~": 1, "|": 2, "||": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, ":": 9, "^": 11},
    **dict.fromkeys(COMPARISONS, _COMPARISON),
    **dict.fromkeys(("%in%", "%%", "%/%"), _SPECIAL),
}
_UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}
_UNSPACED = ("/", ":", "^", "%%", "%/%")
_SYNONYMS = {"and": "&", "or": "|", "not": "!", "**": "^"}
_WORDS: dict[str, float | None] = {
    **{"TRUE": True, "True": True, "FALSE": False, "False": False},
    **{"NA": None, "NaN": None, "Inf": math.inf},
}
_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|NULL|NA_(integer|real|complex|character)_"
    rf"|\.\.\.|\.\.\d+|and|or|not|{'|'.join(_WORDS)}"
)
_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    r"(?P<number>0x[0-9a-f]+(?:\.[0-9a-f]*)?p[-+]?[0-9]{1,3}"
    r"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)"
    rf"|(?P<name>{_NAME})"
    r"|(?P<quoted>(?P<quote>[`'\"])(?:\\.|(?!(?P=quote))[^\\])*(?P=quote))"
    r"|(?P<symbol>%[^%\s]*%|[=!<>]=|\*\*|&&|\|\||::|\S)",
    re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_HINTS = {
    "=": "compare with `==`",
    "&&": "use `&`",
    "$": "write the column's name alone",
    "::": "write the function's name alone",
}
_DEEPEST = 100


@dataclass(frozen=True)
class Name:
    """A column."""

    name: str


@dataclass(frozen=True)
class Constant:
    """A number, a text, TRUE or FALSE; None is NA."""

    value: float | str | None


@dataclass(frozen=True)
class Call:
    """A function, an operator or ``(``. A run of ``+`` is one call with many arguments."""

    function: str
    arguments: tuple[Node, ...]
    named: tuple[tuple[str, Node], ...] = ()


Node: TypeAlias = Name | Constant | Call


def parse(text: str, functions: Collection[str], subject: str) -> Node:
    """The tree of ``text``, which may call only ``functions``. Errors start with ``subject``.

    Python's ``and``, ``or``, ``not``, ``in``, ``[a, b]`` and ``a < x < b`` become R's forms.
    """
    if not isinstance(text, str):
        raise OddpointError(f"{subject} is a {type(text).__name__}; give it as text.")
    parser = _Parser(text, functions, subject)
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


def write(node: Node, number: Callable[[float], str] | None = None) -> str:
    """``node`` as R text, spaced as R prints it. ``number`` replaces the way to write a number."""

    def operand(part: Node, loosest: int) -> str:
        return write(part if _binding(part) >= loosest else Call("(", (part,)), number)

    match node:
        case Name(name):
            return _written_name(name)
        case Constant(None):
            return "NA"
        case Constant(bool(truth)):
            return "TRUE" if truth else "FALSE"
        case Constant(str(text)):
            return _enclosed(text, '"')
        case Constant(float(value)):
            return (number or _written_number)(value)
        case Call(sign, (only,)) if sign in _UNARY:
            return sign + operand(only, _UNARY[sign])
        case Call(sign, (first, *others)) if sign in _BINARY:
            # Only ^ groups from the right, and x^-1 needs no parentheses.
            level = _BINARY[sign]
            left = level + (sign == "^" or sign in COMPARISONS)
            right = _UNARY["-"] if sign == "^" else level + 1
            parts = [operand(first, left), *(operand(other, right) for other in others)]
            return (sign if sign in _UNSPACED else f" {sign} ").join(parts)
    assert isinstance(node, Call)
    parts = [write(argument, number) for argument in node.arguments]
    parts += [f"{_written_name(name)} = {write(value, number)}" for name, value in node.named]
    return f"{node.function.removesuffix('(')}({', '.join(parts)})"


def names_in(node: Node) -> Iterator[str]:
    """The columns that ``node`` mentions, in order and with repeats."""
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, Call):
        for part in (*node.arguments, *(value for _, value in node.named)):
            yield from names_in(part)


def substitute(node: Node, replace: Callable[[str], Node]) -> Node:
    """``node`` with each name replaced."""
    if isinstance(node, Call):
        arguments = tuple(substitute(argument, replace) for argument in node.arguments)
        named = tuple((name, substitute(value, replace)) for name, value in node.named)
        return Call(node.function, arguments, named)
    return replace(node.name) if isinstance(node, Name) else node


def _binding(node: Node) -> int:
    if not isinstance(node, Call):
        return _ATOM
    return (_UNARY if len(node.arguments) == 1 else _BINARY).get(node.function, _ATOM)


def _written_number(value: float) -> str:
    label = number_label(value)
    return "pi" if value == math.pi else label if float(label) == value else f"{value:.17g}"


def _written_name(name: str) -> str:
    is_plain = re.fullmatch(_NAME, name) and not _RESERVED.fullmatch(name)
    # To Python, but not to R, the 2 of a squared unit is part of a word.
    is_plain = is_plain and all(c.isascii() or c.isalpha() for c in name)
    return name if is_plain else _enclosed(name, "`")


def _enclosed(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, f"\\{quote}")
    return quote + re.sub(r"[\x00-\x1f\x7f]", lambda c: f"\\x{ord(c[0]):02x}", text) + quote


def _unescaped(found: re.Match[str]) -> str:
    escape = found[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPES.get(escape, escape)


class _Parser:
    """Precedence climbing over the tokens of one text."""

    def __init__(self, text: str, functions: Collection[str], subject: str) -> None:
        self.text, self.functions, self.subject = text, functions, subject
        self.tokens = list(_TOKEN.finditer(text))
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        place = self.position + ahead
        token = self.tokens[place][0] if place < len(self.tokens) else ""
        return _SYNONYMS.get(token, token)

    def accept(self, *tokens: str) -> bool:
        found = all(self.peek(ahead) == token for ahead, token in enumerate(tokens))
        self.position += len(tokens) * found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            self.unexpected()

    def expression(self, loosest: int, depth: int) -> Node:
        left = self.operand(depth)
        compared: Node | None = None
        while True:
            sign = self.peek()
            if sign in ("in", "!") and loosest <= _COMPARISON:
                negated = self.accept("!", "in")
                if not negated:
                    self.expect("in")
                among = self.expression(_COMPARISON + 1, depth + 1)
                left = Call("%in%", (left, among))
                left = Call("!", (left,)) if negated else left
            elif _BINARY.get(sign, -1) >= loosest:
                self.position += 1
                right = self.expression(_BINARY[sign] + (sign != "^"), depth + 1)
                if sign in COMPARISONS and compared is not None:
                    left = Call("&", (left, Call(sign, (compared, right))))
                elif isinstance(left, Call) and sign == left.function == "+" and left.arguments[1:]:
                    left, depth = Call("+", (*left.arguments, right)), depth - 1
                else:
                    left = Call(sign, (left, right))
                compared = right if sign in COMPARISONS else None
            else:
                return left
            depth += 1

    def operand(self, depth: int) -> Node:
        if depth > _DEEPEST:
            self.refuse(f"nests more than {_DEEPEST} operations; make it simpler")
        token = self.peek()
        if token in _UNARY:
            self.position += 1
            return Call(token, (self.expression(_UNARY[token] + 1, depth + 1),))
        if self.accept("["):
            return self.call("c", "]", depth)
        if self.accept("("):
            inside = self.call("c", ")", depth)
            is_one = len(inside.arguments) == 1 and not inside.named
            return Call("(", inside.arguments) if is_one else inside
        kind = self.tokens[self.position].lastgroup if token else "symbol"
        if kind == "symbol" or (_RESERVED.fullmatch(token) and token not in _WORDS):
            self.unexpected()
        self.position += 1
        if kind == "number":
            return Constant(float.fromhex(token) if "x" in token else float(token.rstrip("L")))
        if kind == "quoted":
            text = re.sub(r"(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", _unescaped, token[1:-1])
            return Name(text) if token[0] == "`" else Constant(text)
        if not self.accept("("):
            return Constant(_WORDS[token]) if token in _WORDS else Name(token)
        if token not in self.functions:
            self.refuse(
                f"calls {token}(), which is not supported; compute that as a column first. "
                f"The functions are {', '.join(sorted(self.functions, key=str.lower))}"
            )
        return self.call(token, ")", depth)

    def call(self, function: str, closing: str, depth: int) -> Call:
        arguments, named = [], []
        while not self.accept(closing):
            name = self.peek()
            if function != "c" and re.fullmatch(_NAME, name) and self.accept(name, "="):
                named.append((name, self.expression(0, depth + 1)))
            else:
                arguments.append(self.expression(0, depth + 1))
            if self.peek() != closing:
                self.expect(",")
        return Call(function, tuple(arguments), tuple(named))

    def unexpected(self) -> NoReturn:
        if not self.peek():
            self.refuse("ends too soon; complete it, and close each parenthesis")
        token = self.tokens[self.position]
        hint = _HINTS.get(token[0], "put `backticks` around a name with spaces or signs")
        hint = "close the quotation" if token[0] in ("'", '"', "`") else hint
        self.refuse(
            f"has {token[0]!r} at character {token.start() + 1}, which is not supported there; "
            + hint
        )

    def refuse(self, fault: str) -> NoReturn:
        shown = printable(self.text[:200]) + "..." * (len(self.text) > 200)
        raise OddpointError(f'{self.subject} "{shown}" {fault}.')
