"""The memory directory: its files, their records, and safe changes to them."""
