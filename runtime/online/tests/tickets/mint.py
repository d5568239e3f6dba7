"""Prints, as JSON, key sets and tickets that PyJWT has made for the server key in argv[1]."""

import json
import sys
import time

import backend
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

SERVER = sys.argv[1]
Key = ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


def new_key(algorithm: str) -> Key:
    if algorithm == "EdDSA":
        return ed25519.Ed25519PrivateKey.generate()
    if algorithm == "ES256":
        return ec.generate_private_key(ec.SECP256R1())
    return rsa.generate_private_key(65537, 2048)


def mint(key: Key | str, algorithm: str, **changes: object) -> str:
    claims = {"sub": "account-7", "aud": SERVER, "exp": time.time() + 200, "jti": "1"} | changes
    return jwt.encode(claims, key, algorithm=algorithm, headers={"kid": "k"})


def cases(algorithm: str) -> dict[str, str]:
    key = new_key(algorithm)
    to_jwk = jwt.get_algorithm_by_name(algorithm).to_jwk
    public = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return {
        "keys": json.dumps({"keys": [to_jwk(key.public_key(), as_dict=True) | {"kid": "k"}]}),
        "private keys": json.dumps({"keys": [to_jwk(key, as_dict=True)]}),
        "good": mint(key, algorithm),
        "expired": mint(key, algorithm, exp=time.time() - 60),
        "wrong audience": mint(key, algorithm, aud="another server"),
        "wrong key": mint(new_key(algorithm), algorithm),
        "none": mint("", "none"),
        "hmac": mint(public[-32:].hex(), "HS256"),
    }


output = {algorithm: cases(algorithm) for algorithm in ("EdDSA", "ES256", "RS256")}
ring = {kid: ed25519.Ed25519PrivateKey.generate() for kid in ("old", "new")}
output["backend"] = {"keys": backend.key_set(ring)} | {
    kid: backend.mint(kid, key, "account-7", SERVER) for kid, key in ring.items()
}
print(json.dumps(output))
