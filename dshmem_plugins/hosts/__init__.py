"""The agents whose sessions dshmem reads, and that it can install itself into."""
