"""The hashes that a client can check for itself. Shared vectors hold them to the server's."""

import hashlib
import json
from typing import Any

import rfc8785

from .views import Approval


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _double(literal: str) -> float:
    value = float(literal)
    if rfc8785.dumps(value).decode() != literal and value != int(literal):
        raise ValueError(f"{literal} would be rounded.")
    return value


def canonical(value: Any) -> str:
    """The RFC 8785 form of a value. In it every number is a double, though Python reads 1e20 in full as an int."""
    return rfc8785.dumps(json.loads(json.dumps(value), parse_int=_double)).decode()


def canonical_hash(value: Any) -> str:
    return sha256(canonical(value))


def approved_set_hash(approval: Approval) -> str:
    """The hash that covers exactly the calls that an approval shows."""
    bound = []
    for call in approval["calls"]:
        origins = json.dumps(call["origins"], ensure_ascii=False, separators=(",", ":"))
        told = f',"told":{canonical(call["told"])}' if "told" in call else ""
        payload = f'{{"args":{canonical(call["args"])},"origins":{origins}{told}}}'
        bound.append(
            {
                "runId": approval["runId"],
                "effectId": call["effectId"],
                "tool": call["tool"],
                "toolHash": call["toolHash"],
                "payloadHash": sha256(call["salt"] + payload),
            }
        )
    return canonical_hash(bound)
