"""A backend's half of signed tickets. It needs `pip install 'pyjwt[crypto]'`."""

import json
import secrets
import time

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt.algorithms import OKPAlgorithm


def key_set(keys: dict[str, Ed25519PrivateKey]) -> str:
    """The public keys, for the servers."""
    public = [
        OKPAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": kid}
        for kid, key in keys.items()
    ]
    return json.dumps({"keys": public})


def mint(kid: str, key: Ed25519PrivateKey, account: str, server_key: str) -> str:
    """A ticket that lets `account` into the server with that public key, once."""
    claims = {
        "sub": account,
        "aud": server_key,
        "exp": int(time.time()) + 60,
        "jti": secrets.token_urlsafe(16),
    }
    return jwt.encode(claims, key, algorithm="EdDSA", headers={"kid": kid})
