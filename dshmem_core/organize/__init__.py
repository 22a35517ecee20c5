"""The organize run: from past sessions to facts, candidates, the brief and shards."""
