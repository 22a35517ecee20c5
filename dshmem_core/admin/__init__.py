"""What a person or a timer does to a memory: checking it, installing it, importing into it, and the nightly job."""
