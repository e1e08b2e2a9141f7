#!/usr/bin/python3
"""slow_link.py SECONDS COMMAND...: runs the command with every packet on loopback delayed that long.

It must be started in a network namespace of its own. Packets leave through a tunnel device and are written
back to it later, which needs no netem in the kernel."""
import fcntl
import os
import struct
import subprocess
import sys
import threading
import time
from queue import SimpleQueue

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000
DETOUR = """ip link set lo up
ip link set slow up mtu 65000
echo 1 | tee /proc/sys/net/ipv4/conf/slow/route_localnet >/proc/sys/net/ipv4/conf/slow/accept_local
ip route add 127.0.0.0/8 dev slow src 127.0.0.1 table 100
ip rule add priority 10 iif lo lookup 100
ip rule add priority 20 lookup local
ip rule delete priority 0"""


def main() -> int:
    delay, device = float(sys.argv[1]), os.open("/dev/net/tun", os.O_RDWR)
    packets: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def take() -> None:
        while packet := os.read(device, 1 << 16):
            packets.put((time.monotonic() + delay, packet))

    def give() -> None:
        for due, packet in iter(packets.get, None):
            # Even a sleep of no length takes long enough for packets to queue.
            if (wait := due - time.monotonic()) > 0:
                time.sleep(wait)
            os.write(device, packet)

    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", b"slow", IFF_TUN | IFF_NO_PI))
    subprocess.run(["sh", "-ec", DETOUR], check=True)
    for job in take, give:
        threading.Thread(target=job, daemon=True).start()
    return subprocess.run(sys.argv[2:]).returncode


if __name__ == "__main__":
    sys.exit(main())
