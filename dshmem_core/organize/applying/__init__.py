"""The third step of a run: checking a reply, and writing what passes. The checks hold whatever the plugin is.

- `reply`: reading the JSON that `reply_json` finds as claims. `forgotten` drops those that repeat a forgotten fact.
- `proposals`: deciding what becomes of each claim. `writing` stores it.
- `evidence`: finding a claim's quote in the `talk` of the batch, which may be one of the user's `approvals`.
- `settled`: refusing what a person has turned down before.
- `brief` and `brief_lines`: the same for the brief, part by part and line by line.
"""
