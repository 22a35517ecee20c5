"""The error that stops a sync, and its wording for a damaged file on either side."""

from collections.abc import Callable

from dshmem_core.base.errors import DshmemError
from dshmem_core.base.masking import mask


class SyncError(DshmemError):
    """A sync did not finish. The local memory is whole."""


def damaged_here(where: str, why: str) -> SyncError:
    return SyncError(mask(f"{where}: {why}. Nothing was synced; mend it first."))


def damaged_on_remote(where: str, why: str) -> SyncError:
    return SyncError(mask(f"On the remote, {where}: {why}. Nothing was merged; mend it in a clone, and push that."))


DamageReport = Callable[[str, str], SyncError]
"""One of those two functions, for code that reads either side."""
