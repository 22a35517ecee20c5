"""The default behaviours and hosts of dshmem. They load through entry points and use only `dshmem_core.plugin`."""
