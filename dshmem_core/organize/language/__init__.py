"""Judging English and Chinese text by its wording. Nothing here knows of sessions, files or models.

- `terms`: the terms by which two texts are compared, and `numbers`: their numbers, however they are spelt.
- `bearing` and `dating`: whether what was said bears out a value, and its dates.
- `orders`: whether a text gives an instruction.
- `pastes` and `paste_signs`: which parts of a message were pasted or quoted.
- `patterns`: the row of which their tables are made.
"""
