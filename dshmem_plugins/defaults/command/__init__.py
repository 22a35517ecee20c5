"""`command`: any program as the organizer's model. It is used only if the setting `model` chooses it."""

from collections.abc import Iterator

from dshmem_core.plugin import Model, ModelReply, Offer, Prompt, Settings, hookimpl

# A program may log the conversation where a host reads it, and need not say in which folder it ran.
_PRIVATE_LINE = "(A tag for this program's own log, and no part of the task: #nomem)"


class Command:
    """A `Model` that starts `run`, a program and its arguments, for each request. It may take `timeout` seconds."""

    def __init__(self, run: tuple[str, ...], timeout: float = 600) -> None:
        if not run or not run[0]:
            raise ValueError('the option "run" must be a list of a program and its arguments')
        self._run = run
        self._timeout = timeout

    def complete(self, prompt: Prompt, max_tokens: int, settings: Settings) -> ModelReply:
        from dshmem_plugins.defaults.command.program import output_of  # here, since every command checks the options

        text = f"{_PRIVATE_LINE}\n\n{prompt.system}\n\n{prompt.user}\n"
        return ModelReply(output_of(self._run, text, self._timeout, settings))


@hookimpl
def dshmem_models() -> Iterator[Offer[Model]]:
    yield Offer("command", build=Command, api=2)
