"""Taking back what an organize run or an import wrote. Nothing is deleted, and later changes stay.

- `change_log`: what each run changed, and which runs were undone.
- `recording`: making a run's lines of that log, in the transactions that make the changes.
- `records` and `brief_lines`: the change to one record, or to the brief, and taking it back.
"""
