"""Prints what python-a2s reads from a server on loopback."""

import sys

import a2s

address = ("127.0.0.1", int(sys.argv[1]))
info = a2s.info(address)
places = f"{info.player_count}/{info.max_players}"
print(f"info {info.server_name}|{info.map_name}|{places}|{info.keywords}")
for player in a2s.players(address):
    print(f"player {player.name}|{player.score}|{player.duration}")
for name, value in a2s.rules(address).items():
    print(f"rule {name}={value}")
