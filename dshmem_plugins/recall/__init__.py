"""The recall strategies that ship with dshmem."""
