"""The table of built-in tasks. `import relift` and `--help` read it, so it imports none of them."""

from typing import NamedTuple

import gymnasium


class Family(NamedTuple):
    function: str
    """As `module:function` below this package. It takes what follows the colon of a task's name."""
    example: str
    """What may follow that colon."""
    environment: str = ""
    """`Name` registers `relift/Name-v0`. A package `x` has `XEnv` and `XVectorEnv` in `x.env`."""


FAMILIES = {
    "breakaway": Family("soccer.breakaway:breakaway_task", "3v2", "BreakAway"),
    "keepaway": Family("soccer.keepaway:keepaway_task", "4v3", "KeepAway"),
    "movedownfield": Family("soccer.movedownfield:movedownfield_task", "3v2", "MoveDownfield"),
    "blocks": Family("blocks.task:blocks_task", "on:5-15", "Blocks"),
    "pddl": Family("pddl.task:pddl_task", "DOMAIN,PROBLEM"),
}


def register_environments() -> None:
    """Where a package holds several families, its environments are told which is their `game`."""
    for name, family in FAMILIES.items():
        if family.environment:
            package = family.function.partition(".")[0]
            classes = f"relift.tasks.{package}.env:{package.title()}"
            gymnasium.register(
                f"relift/{family.environment}-v0",
                entry_point=f"{classes}Env",
                vector_entry_point=f"{classes}VectorEnv",
                kwargs={} if name == package else {"game": name},
            )
