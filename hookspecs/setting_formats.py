"""The settings whose text has a form of its own. Each function returns the usual spelling, or raises ValueError."""

import re


def time_of_day(text: str) -> str:
    """`4:00` becomes `04:00:00`."""
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text)
    if not found:
        raise ValueError("give a time such as 04:00:00")
    hour, minute, second = found.groups(default="00")
    return f"{hour:0>2}:{minute}:{second}"


def zone_name(text: str) -> str:
    """An IANA time zone, such as `Asia/Shanghai`, as it is."""
    # Imported here, since most people set no zone and every command imports this module.
    from zoneinfo import ZoneInfo, available_timezones

    try:
        ZoneInfo(text)
    except (LookupError, ValueError, OSError) as error:
        from difflib import get_close_matches

        nearest = "".join(get_close_matches(text, available_timezones(), n=1, cutoff=0))
        raise ValueError(f'give an IANA time zone; the nearest is "{nearest}"') from error
    return text


def service_url(text: str) -> str:
    """An http:// or https:// address that has no credentials, as it is."""
    if not re.fullmatch(r"https?://[^\s@/]+(/\S*)?", text):
        raise ValueError("give an http:// or https:// address with no credentials; the key goes in DSHMEM_API_KEY")
    return text
