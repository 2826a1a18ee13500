"""Python imports this at its start. It notes each host that the process turns to, and lets it reach only 127.0.0.1."""

import os
import sys
from typing import Any


def _keep_to_loopback(event: str, args: tuple[Any, ...]) -> None:
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = args[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    with open(os.environ["HOSTS_FILE"], "a", encoding="utf-8") as hosts:
        print(host, file=hosts)
    if host != "127.0.0.1":
        raise PermissionError(f"A test tried to reach {host}.")


sys.addaudithook(_keep_to_loopback)
