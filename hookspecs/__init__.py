"""The contract between dshmem and its plugins. Authors import it through `dshmem_core.plugin`."""
