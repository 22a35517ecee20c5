"""The plugins that come with dshmem. They use only `dshmem_core.plugin`, as anybody's plugin would."""

# Each plugin's name, which users put in `disable_plugins`, its module, and its hooks. The core loads them from this
# table, so they work in a copy that has no package metadata, and a command imports only those whose hooks it needs.
# pyproject.toml lists the same modules as entry points.
PLUGINS = {
    "substring": ("dshmem_plugins.recall.substring", ["dshmem_recall_strategies"]),
    "semantic": ("dshmem_plugins.recall.semantic", ["dshmem_recall_strategies"]),
    "threshold": ("dshmem_plugins.defaults.threshold", ["dshmem_shard_policies"]),
    "negative-list": ("dshmem_plugins.defaults.negative_list", ["dshmem_organizer_prompts"]),
    "markdown": ("dshmem_plugins.defaults.markdown", ["dshmem_brief_renderers"]),
    "openai-compatible": ("dshmem_plugins.defaults.openai_compatible", ["dshmem_models"]),
    "command": ("dshmem_plugins.defaults.command", ["dshmem_models"]),
    "files": ("dshmem_plugins.hosts.files", ["dshmem_hosts"]),
    "dsh": ("dshmem_plugins.hosts.dsh", ["dshmem_hosts", "dshmem_commands"]),
    "agents": ("dshmem_plugins.hosts.agents", ["dshmem_hosts", "dshmem_commands"]),
    "importers": ("dshmem_plugins.importers", ["dshmem_importers"]),
    "ui": ("dshmem_plugins.commands.ui", ["dshmem_commands"]),
}
