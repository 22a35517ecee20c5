"""What a model is shown of past sessions: searches, opened refs, the last session, and pointers."""
