"""The organize run: from past sessions to facts, candidates, the brief and shards.

Start with `run`, which has the steps in their order. `series` repeats it, `schedule` says when it is due, and
`result` makes the caller's reply.

Each step is a package:

1. `reading` picks the sessions, and cuts what is new in them into batches.
2. `asking` makes a request of each batch, and has the model or the caller answer it.
3. `applying` checks the reply against what was said, and writes what passes.
4. `sharding` moves facts to the files where they belong.

The steps share the rest:

- `state` is the run under way, and `report` what it has done. `report_text` words that, and `run_log` keeps it.
- `ledger` remembers how far each session has been read.
- `model` knows which model organizes, and how large a request it takes.
- `language` judges English and Chinese text.
- `refs` and `stale_lines` read the lines of the brief. The tools use them too.
"""
