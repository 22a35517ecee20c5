"""Sync between machines: git carries the files, and we merge them by record."""
