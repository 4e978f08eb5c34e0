"""The table of methods. The command's help reads it, so it imports none of them."""

from typing import Any, NamedTuple

from relift.registry import Registry, resolve


class At(NamedTuple):
    """A function below this package, as `module:function`. It is imported when it is called."""

    path: str

    def __call__(self, *arguments: Any) -> Any:
        return resolve(f"transfer.{self.path}")(*arguments)


class Method(NamedTuple):
    start: At
    """Makes the target's agent from `(task, knowledge, settings, rng)`. A method that neither
    distils knowledge nor is given any leaves that argument out."""
    distill: At | None = None
    """Makes knowledge from `(source, settings, rng)`."""
    given: At | None = None
    """Finds the knowledge that a person wrote for a `task`."""

    @property
    def uses_knowledge(self) -> bool:
        return bool(self.distill or self.given)


_MLN_Q, _RULE_SET = At("mln.distillation:distill_q"), At("related.rule_set:distill_rule_set")
_DEMONSTRATE, _ADD_OPTIONS = At("mln.demonstration:demonstrate"), At("options.use:add_options")

METHODS = Registry[Method](
    "method",
    {
        "scratch": Method(At("learners:default_learner")),
        "mln-q": Method(At("mln.demonstration:demonstrate_optimistically"), _MLN_Q),
        "mln-policy": Method(_DEMONSTRATE, At("mln.distillation:distill_policy")),
        "mln-only": Method(At("mln.learner:MlnLearner"), _MLN_Q),
        "macro": Method(_DEMONSTRATE, At("related.macro:distill_macro")),
        "value-function": Method(
            At("related.value_function:start_from_values"),
            At("related.value_function:distill_value_function"),
        ),
        "advice": Method(At("related.advice:Advice"), _RULE_SET),
        "policy-reuse": Method(At("related.reuse:reuse"), _RULE_SET),
        "q-bonus": Method(At("related.bonus:add_bonus"), _RULE_SET),
        "guidance": Method(At("related.guidance:guide"), _RULE_SET),
        "option-given": Method(_ADD_OPTIONS, given=At("options.use:given_options")),
        "option-learned": Method(_ADD_OPTIONS, At("options.distillation:distill_skill")),
        "auto": Method(At("auto.method:start_with"), At("auto.method:distill")),
        "auto-scratch": Method(At("auto.method:start_alone")),
    },
)
