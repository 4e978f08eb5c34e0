"""What an object tells a checkpoint about itself."""

from typing import ClassVar


class Resumable:
    """An object that is resumed by making it anew, and then setting some of its attributes."""

    checkpointed: ClassVar[tuple[str, ...]] = ()
    """Every attribute that changes as it learns. Each holds data, a random generator, or further
    objects of this kind. `experiments/checkpoint.py` lists the classes that count as data."""

    def constants(self) -> tuple[object, ...]:
        """Objects that its data refer to, and that a new one of its kind has too."""
        return ()
