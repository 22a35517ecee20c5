"""Helpers for writing a host."""
