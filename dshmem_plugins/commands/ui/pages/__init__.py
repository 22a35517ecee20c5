"""The views: a file for each page, with a blueprint and a template of the same name."""
