"""Which way a request to the model's service goes: directly, or through the proxy that the environment names."""

import ipaddress
import socket
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx

from dshmem_core.plugin import ModelError


def proxy_for(url: str) -> str:
    """The address of the proxy for `url`; empty for none. A service on this machine never has one."""
    target = httpx.URL(url)
    if _is_this_machine(target.host):
        return ""
    proxies = getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(target.netloc.decode()) or proxy_bypass(target.host):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


def describe_proxy(proxy: str) -> str:
    """A proxy in words, without its user and password."""
    scheme, _, rest = proxy.partition("://")
    return f"the proxy {scheme}://{rest.rpartition('@')[2]}"


def open_client(proxy: str) -> httpx.Client:
    """A client that uses this proxy and no other. Raises ModelError if it cannot."""
    cannot = f"Cannot use {describe_proxy(proxy)}, which HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or the system names"
    try:
        return httpx.Client(transport=httpx.HTTPTransport(proxy=proxy or None))
    except ImportError as error:
        raise ModelError(f'{cannot}. For SOCKS, run: pip install "httpx[socks]"') from error
    except (ValueError, httpx.InvalidURL) as error:
        raise ModelError(f"{cannot}. It must be an http, https or socks5 address.") from error


def _is_this_machine(host: str) -> bool:
    name = host.lower().rstrip(".")
    if name == "localhost" or name.endswith(".localhost"):
        return True
    with suppress(OSError, ValueError):
        name = socket.inet_ntoa(socket.inet_aton(name))  # spells out a short form, such as 127.1
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_loopback or address.is_unspecified
