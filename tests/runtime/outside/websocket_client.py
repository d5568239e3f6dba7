"""Upgrades to a WebSocket on loopback, sends one datagram in two fragments and prints the reply."""

import sys

from websockets.sync.client import connect

datagram = bytes.fromhex(sys.argv[2])
with connect(f"ws://127.0.0.1:{int(sys.argv[1])}/play", proxy=None) as socket:
    assert socket.ping().wait(20), "no pong"
    socket.send([datagram[:100], datagram[100:]])
    reply = socket.recv(timeout=20)
    assert isinstance(reply, bytes), "the reply is text"
    print(reply.hex())
print("closed", socket.close_code)
