"""The default shard policy, organizer, brief renderer and model."""
