"""The first step of a run: from the sessions' logs to batches of excerpts.

- `selecting`: which sessions are read. `backlog` counts those that wait.
- `excerpts`: which of their messages are sent. `remedies` adds the commands that failed and then worked.
- `trimming`: cutting a long message down.
- `left_out`: the messages that no model is sent, because of a forgotten fact or an undone run.
- `chunks`: cutting what is left to size. `batches` takes the chunks for one request.
"""
