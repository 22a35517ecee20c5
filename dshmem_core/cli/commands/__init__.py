"""The commands that are for a person only, and so are no tools."""

import click

from dshmem_core.cli.commands import exchange, records, setup

_IN_ORDER_OF_HELP = (
    records.candidates,
    records.reject,
    records.forgotten,
    records.restore,
    records.move,
    records.erase,
    records.undo,
    setup.install,
    setup.uninstall,
    setup.index_sessions,
    setup.doctor,
    setup.plugins,
    exchange.import_,
    exchange.export,
    exchange.sync,
    exchange.share,
    exchange.unshare,
    exchange.trust,
    exchange.untrust,
    records.projects,
    setup.completion,
)
COMMANDS: dict[str, click.Command] = {str(command.name): command for command in _IN_ORDER_OF_HELP}
