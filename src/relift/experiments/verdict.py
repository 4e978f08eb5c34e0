"""The verdict on a training in words, for the terminal and the report."""

from collections.abc import Sequence

from relift.errors import counted
from relift.experiments.digits import number_text, score_text
from relift.experiments.records import SizeVerdict

LONGEST_EPISODE = 5000
"""A greedy policy may go round in circles, so a verdict's episodes are cut after so many steps."""

_FIND_A_REWARD = (
    "Try a smaller size in which random play sometimes succeeds, alone or beside this one; longer"
    " episodes; a reward for progress; or rules to start from, with --from."
)
_LEARN_MORE = (
    "Try more --episodes or a smaller size, and check that the observations show what the reward"
    " depends on. relift evaluate gives a closer score, and relift explain shows what it does."
)


def verdict_lines(verdicts: Sequence[SizeVerdict]) -> list[str]:
    """Each size's scores and anything that is wrong with them, and then what to try."""
    lines, advice = [], []
    for verdict in verdicts:
        random = score_text(verdict.random_score, verdict.random_error)
        own = score_text(verdict.score, verdict.standard_error)
        lines.append(
            f"Over {counted(verdict.episodes, 'fresh episode')} of {verdict.task},"
            f" random play scores {random} and the agent {own}."
        )
        if verdict.unended:
            cut = counted(verdict.unended, "episode")
            lines.append(f"That counts only the first {LONGEST_EPISODE:,} steps of {cut}.")
        if verdict.only_reward is not None:
            same = f"every training episode had the same total, {number_text(verdict.only_reward)}"
            lines.append(f"The agent never saw a reward to learn from: {same}.")
        if not verdict.beats_random:
            lines.append("The agent is no better than random play, as far as these episodes show.")
        if verdict.only_reward is not None or not verdict.beats_random:
            advice.append(_LEARN_MORE if verdict.only_reward is None else _FIND_A_REWARD)
    return [*lines, *dict.fromkeys(advice)]
