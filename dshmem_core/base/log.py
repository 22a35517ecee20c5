"""The logger, `dshmem`, for errors that must not reach the caller but should leave a trace.

It writes nowhere until the program that we run in configures logging.
"""

from dshmem_core.base.masking import mask

LOGGER = "dshmem"


def log_failure(what: str, error: BaseException) -> None:
    """Log a warning that `what`, such as "Auto-recall", failed, with the traceback. Secrets are masked."""
    import logging  # here, since it is slow to import and most processes log nothing
    import traceback

    logger = logging.getLogger(LOGGER)
    if logger.hasHandlers():  # or Python would print it on a host's standard error
        logger.warning("%s failed.\n%s", what, mask("".join(traceback.format_exception(error))))
