"""The options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Option

Seed = Annotated[int, Option(help="The same seed gives the same result.")]
SettingsFile = Annotated[Path | None, Option(help="A TOML file with sections of settings.")]
OutFile = Annotated[Path | None, Option(help="The file to write, in place of printing.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that already exist.")]
