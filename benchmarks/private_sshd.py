#!/usr/bin/python3
"""private_sshd.py DIRECTORY COMMAND...

Runs the command with an `ssh` that leads every name to an sshd on loopback.
"""
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_client(directory: Path, port: int) -> None:
    (directory / "settings").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {directory}/key\nIdentitiesOnly yes\n"
        f"HostKeyAlias private\nUserKnownHostsFile {directory}/known\n")
    (directory / "known").write_text("private " + (directory / "key.pub").read_text())
    (directory / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {directory}/settings "$@"\n')
    (directory / "ssh").chmod(0o755)


@contextmanager
def private_sshd(directory: Path) -> Iterator[None]:
    """Its sessions have the directory for their home, so that no login script of the user's slows them."""
    path, key = os.environ["PATH"], directory / "key"
    if not key.exists():
        directory.mkdir(exist_ok=True)
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    write_client(directory, port)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    settings = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={key}.pub", "StrictModes=no",
                "PidFile=none", "MaxStartups=100", f"SetEnv=HOME={directory}"]
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", "/dev/null", "-h", key, "-E", "/dev/null",
                           *(f"-o{setting}" for setting in settings)]) as server:
        os.environ["PATH"] = f"{directory}:{path}"
        try:
            subprocess.run(["ssh", "-oConnectionAttempts=10", "any", "true"], check=True)
            yield
        finally:
            os.environ["PATH"] = path
            server.terminate()


if __name__ == "__main__":
    with private_sshd(Path(sys.argv[1])):
        sys.exit(subprocess.run(sys.argv[2:]).returncode)
