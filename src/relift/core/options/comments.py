"""The comments of a file of options, so that they outlive a revision of it."""

import re

from relift.logic.writer import comment

Comments = dict[int, list[str]]
"""The comment lines about the clause that starts on each line."""
HEADING = 0
"""Stands for the line of a file's first clause, which only says what kind of file it is."""

_PIECE = re.compile(
    r"""(?P<comment>%[^\n]*|/\*.*?\*/) | (?P<stop>\.(?=\s|%|\Z))
    | 0'(?:\\.|''|.) | '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)


def read_comments(text: str) -> Comments:
    """A comment is about the clause that it stands in or beside, or else about the next one."""
    comments: Comments = {}
    waiting: list[str] = []
    line, position, start, last_line, is_inside = 1, 0, 0, 0, False
    for piece in _PIECE.finditer(text):
        line += text.count("\n", position, position := piece.start())
        if written := piece["comment"]:
            lines = written if written[0] == "%" else comment(written[2:-2].strip())
            is_beside = is_inside or line == last_line
            (comments[start] if is_beside else waiting).extend(lines.split("\n"))
            continue
        if not is_inside:
            comments.setdefault(start := line if comments else HEADING, []).extend(waiting)
            waiting = []
        last_line, is_inside = line, not piece["stop"]
    return comments | {line + 1: waiting}
