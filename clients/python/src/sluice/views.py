"""The fields of Sluice's answers that a client works with. /openapi.json describes the rest."""

from typing import Any, Literal, TypedDict

EffectState = Literal["AWAITING_APPROVAL", "DENIED", "ADMITTED", "SUCCEEDED", "FAILED", "UNKNOWN"]


class _Run(TypedDict):
    id: str
    state: str
    request: str
    owner: str
    openedAt: str
    expiresAt: str


class Run(_Run, total=False):
    parentId: str
    output: Any
    failure: str
    continuedBy: str
    cancelRequestedAt: str
    sealedAt: str


class _Effect(TypedDict):
    id: str
    runId: str
    tool: str
    state: EffectState


class Effect(_Effect, total=False):
    #: Its idempotency key, if this client proposed it.
    key: str
    reason: str
    approvalId: str
    result: Any
    error: dict[str, str]
    denial: dict[str, Any]


class _ApprovedCall(TypedDict):
    effectId: str
    tool: str
    toolHash: str
    salt: str
    args: dict[str, Any]
    origins: Any
    state: EffectState


class ApprovedCall(_ApprovedCall, total=False):
    told: dict[str, Any]


class Approval(TypedDict):
    id: str
    runId: str
    state: Literal["PENDING", "APPROVED", "REJECTED", "LAPSED"]
    approvedSetHash: str
    summary: str
    request: str
    expiresAt: str
    votes: list[dict[str, str]]
    canApprove: bool
    calls: list[ApprovedCall]


class _Tool(TypedDict):
    name: str
    input: dict[str, Any]
    access: Literal["read", "write"]


class Tool(_Tool, total=False):
    description: str
