"""The disposable index of facts and messages."""
