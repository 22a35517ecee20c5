"""A kind of command whose help lists the hosts or importers that are installed."""

from typing import Any

import click

from dshmem_core.runtime.registry import ExtensionPoint, Plugins


class ChoosingCommand(click.Command):
    """A command that takes the name of something that a plugin offers. Its help lists those names."""

    def __init__(self, point: ExtensionPoint[Any], **details: Any) -> None:
        super().__init__(**details)
        self._point = point

    def format_help_text(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(context, formatter)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(f"The {self._point.noun} is one of: {', '.join(Plugins().names(self._point))}.")
