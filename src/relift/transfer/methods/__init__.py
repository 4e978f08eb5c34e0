"""A file for each method, and their table. The command's help reads it, so it imports none."""

from typing import TYPE_CHECKING

from relift.registry import Registry

if TYPE_CHECKING:
    from relift.transfer.method import Method

METHODS: "Registry[Method]" = Registry(
    "method",
    {
        "scratch": "transfer.methods.scratch:METHOD",
        "mln-q": "transfer.methods.mln_q:METHOD",
        "mln-policy": "transfer.methods.mln_policy:METHOD",
        "mln-only": "transfer.methods.mln_only:METHOD",
        "macro": "transfer.methods.macro:METHOD",
        "value-function": "transfer.methods.value_function:METHOD",
        "advice": "transfer.methods.advice:METHOD",
        "policy-reuse": "transfer.methods.policy_reuse:METHOD",
        "q-bonus": "transfer.methods.q_bonus:METHOD",
        "guidance": "transfer.methods.guidance:METHOD",
        "option-given": "transfer.methods.option_given:METHOD",
        "option-learned": "transfer.methods.option_learned:METHOD",
        "auto": "transfer.methods.auto:METHOD",
        "auto-scratch": "transfer.methods.auto_scratch:METHOD",
    },
)
