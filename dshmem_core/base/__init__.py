"""The lowest layer: errors, text, dates, files, masking and projects. It knows nothing of the memory directory."""
