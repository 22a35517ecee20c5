"""The plugins that come with dshmem. They use only `dshmem_core.plugin`, as anybody's plugin would."""

# Each plugin's name, which users put in `disable_plugins`, and its module. The core loads them from this table, so
# they work in a copy that has no package metadata. pyproject.toml lists the same as entry points.
PLUGINS = {
    "substring": "dshmem_plugins.recall.substring",
    "semantic": "dshmem_plugins.recall.semantic",
    "threshold": "dshmem_plugins.defaults.threshold",
    "negative-list": "dshmem_plugins.defaults.negative_list",
    "markdown": "dshmem_plugins.defaults.markdown",
    "openai-compatible": "dshmem_plugins.defaults.openai_compatible",
    "files": "dshmem_plugins.hosts.files",
    "dsh": "dshmem_plugins.hosts.dsh",
    "agents": "dshmem_plugins.hosts.agents",
    "importers": "dshmem_plugins.importers",
    "ui": "dshmem_plugins.commands.ui",
}
