"""Erasing: taking a record and its text out of every file, for good.

An erasure leaves a tombstone, which recognizes the text without holding it. All removing goes by tombstones, so it
works the same here, on another machine, after a crash, and in a backup that was copied back. Read in this order:

- `tombstones`: the file that holds them.
- `choosing`: the records that go.
- `telling`: which parts of a record tell of it, and making its tombstone.
- `matching`: recognizing erased records and text.
- `cleaning`: what one pass over some files goes by, and what it has done.
- `places`: the one list of the files that can hold text, and cleaning them all.
- `lists` and `texts`: cleaning one file of records, or one log or brief. `list_items` reads the records.

A forgotten fact is still in its file, so `store/signs.py` can find it in other words too. Here only digests are left,
so text is found only where it has the same words in the same order.
"""
