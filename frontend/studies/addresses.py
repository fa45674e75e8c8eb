"""The address to hand to other people, which is often not the one in the researcher's own browser."""

import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import psutil
import segno
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


@dataclass(frozen=True)
class Address:
    base: str

    @property
    def local(self) -> bool:
        """It only works on this machine, so a page that shows it says how to open the server to the room."""
        host = urlsplit(self.base).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback or ipaddress.ip_address(host).is_unspecified
        except ValueError:
            return host == "localhost" or host.endswith(".localhost")

    def of(self, name: str, *arguments: object) -> str:
        return self.base + reverse(name, args=arguments)


def outside_address(request: HttpRequest) -> Address:
    used = Address(settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}")
    if used.local and not settings.PUBLIC_URL and settings.LISTEN_HOST in ("0.0.0.0", "::") and (own := _own_address()):
        return Address(f"http://{own}:{request.get_port()}")
    return used


def _own_address() -> str | None:
    """This machine on the room's network. The bridges of containers and virtual machines come last."""
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.startswith(("docker", "br", "vir", "veth", "vmnet", "tun", "utun")), address.address)
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in running and address.family == socket.AF_INET and not address.address.startswith(("127.", "169.254."))
    ]
    return min(found, key=lambda pair: pair[0])[1] if found else None


def qr_code(url: str) -> str:
    return segno.make(url, error="m").svg_data_uri(scale=6, light="#fff")
