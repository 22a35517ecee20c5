"""Sync between machines: git carries the files, and we merge them record by record.

Every merge has three sides: `ours` (this machine's files), `theirs` (the remote's), and the `ancestor` that both
started from. To follow a sync, read the modules in this order.

- `run`: the loop that commits, fetches, merges and pushes.
- `setting_up`, `repository` and `git`: making the repository, its commits, and the calls to git.
- `paths`: which files are synced. `sides` holds one thing as each side has it.
- `erasures`: keeping erased text out of every side, before anything is compared.
- `guard`: holding back a mass removal. `removal` finds what is lost, and `backups` tells a restore from a deletion.
- `outgoing` and `secret_lines`: the check that no secret is pushed.
- `merging`: the merge of a whole directory. It hands the brief to `brief`, and the YAML lists to `lists`.
- `lists`: the merge of those lists. `list_sides` reads them, `matching` finds each record on the other sides, and
  `placing` chooses its file.
- `records`: the merge of one record that both sides changed. `versions` merges a fact's history, and `several` a fact
  with several values.
"""
