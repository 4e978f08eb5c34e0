"""The built-in experiments: each TOML file in this folder, by its name."""

from pathlib import Path

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
