"""Telling this machine's own addresses from the rest."""

from ipaddress import IPv4Address, IPv6Address, ip_address


def address_in(host: str) -> IPv4Address | IPv6Address | None:
    """None if `host` is a name."""
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = address_in(host)
    if address is None:
        return host.lower() == "localhost"
    return address.is_loopback
