------------------------------- MODULE Promises -------------------------------
(* The first five read only the upstream's log, the ledger and acknowledged  *)
(* cancels: never a gateway's own account of itself.                         *)
EXTENDS Gate

Covers(event, request) == event.call = request.call /\ event.tool = request.tool

\* One key, one request. Only a call declared idempotent arrives again, unchanged and a bounded number of times.
AtMostOnce ==
  \A key \in Keys : \A request \in Requests(key) :
    /\ Len(upstream[key]) <= IF request.call.idempotent THEN MaxAttempts ELSE 1
    /\ \A other \in Requests(key) : other.call = request.call

\* A call that needs a person arrives only as the person saw it, and one grant admits it once.
ApprovalBinds ==
  \A key \in Keys :
    /\ \A request \in Requests(key) :
         request.call.asks => \E grant \in Events({"granted"}, key) : Covers(grant, request)
    /\ Events({"granted"}, key) # {} => Cardinality(Events({"admitted"}, key)) <= 1

\* What took effect upstream is within the limit. A key counts once: its repeats are AtMostOnce's business.
BudgetHolds ==
  LET done == {request.call : request \in {r \in UNION {Requests(key) : key \in Keys} : r.done}}
      Add(sum, call) == sum + call.amount
  IN  Each(Add, 0, done) <= Limit

\* Once a cancel is acknowledged, the ledger gains no admission and no re-send for that run or its children.
CancelFence ==
  [][\A event \in ledger' \ ledger :
       event.type \in {"admitted", "resent"} => Lineage(event.call.run) \cap cancelled = {}]_vars

\* By the time that a request arrives, the ledger has its admission, and an event for each attempt.
EvidenceFirst ==
  \A key \in Keys :
    /\ \A request \in Requests(key) : \E admission \in Events({"admitted"}, key) : Covers(admission, request)
    /\ Len(upstream[key]) <= Cardinality(Attempts(key))

-------------------------------------------------------------------------------
(* The rest read the committed state, which is what a client is shown.       *)

\* A run seals after its children, and after each of its effects has an outcome.
SealsLast ==
  \A run \in Runs :
    db.runs[run] \in Sealed => Unsealed(db, Children(run)) = {} /\ InFlight(db, run) \cup Parked(db, run) = {}

\* While a run is unsealed, due work can do something. A crash is always possible, so TLC's own test could never fail.
NoDeadlock ==
  Unsealed(db, Runs) # {} =>
    \/ \E run \in Runs : Expire(db, run) # db
    \/ \E key \in Keys : LapseLease(db, key, Fresh(key)) # db

\* Every run reaches a sealed state, and never leaves it.
Terminates ==
  /\ <>[](Unsealed(db, Runs) = {})
  /\ [][\A run \in Runs : db.runs[run] \in Sealed => db'.runs[run] = db.runs[run]]_vars
===============================================================================
