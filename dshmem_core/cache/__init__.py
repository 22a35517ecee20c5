"""The disposable index in SQLite, which finds documents by their text and labels. It knows nothing of facts."""
