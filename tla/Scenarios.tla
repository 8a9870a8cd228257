------------------------------ MODULE Scenarios ------------------------------
(* The calls that each configuration uses, and the states worth reaching.   *)
EXTENDS Promises, TLC

Call(key) == [key |-> key, run |-> "root", amount |-> 1, asks |-> FALSE, idempotent |-> FALSE]

Asking(call)     == [call EXCEPT !.asks = TRUE]
Idempotent(call) == [call EXCEPT !.idempotent = TRUE]
InChild(call)    == [call EXCEPT !.run = "child"]
Doubled(call)    == [call EXCEPT !.amount = 2]

RetriesCalls   == {Call("a"), Doubled(Call("a"))}
BudgetCalls    == {Call("a"), Asking(Call("b"))}
ResendsCalls   == {Idempotent(Call("a")), Call("b")}
ApprovalsCalls == {Asking(Idempotent(Call("a")))}
FamilyCalls    == {Call("a"), InChild(Asking(Call("b")))}
SealingCalls   == {InChild(Asking(Call("a")))}
RecoveryCalls  == {Idempotent(Call("a"))}

Interchangeable == Permutations(Gateways)

------------------------------------------------------------------------------
(* A model in which nothing happens keeps every promise. The run fails      *)
(* unless each of these is true in some state of some configuration.        *)

Is(key, state) == db.effects[key].state = state
Granted(key)   == Events({"granted"}, key) # {}
Unspent(key)   == Granted(key) /\ Is(key, "AWAITING_APPROVAL")

Sights ==
  [AdmissionInDoubt      |-> \E g \in Gateways : doubts[g] # {},
   UnknownAndNeverSent   |-> \E key \in Keys : Is(key, "UNKNOWN") /\ Requests(key) = {},
   UnknownAndHappened    |-> \E key \in Keys : Is(key, "UNKNOWN") /\ Happened(key),
   AttemptPastDeadline   |-> \E m \in wire : m.late,
   AttemptsOverlap       |-> \E m, n \in Outbound : m # n /\ m.attempt.call = n.attempt.call,
   SentThreeTimes        |-> \E key \in Keys : Len(upstream[key]) = 3,
   GrantedAndHappened    |-> \E key \in Keys : Granted(key) /\ Happened(key),
   GrantedAndDenied      |-> \E key \in Keys : Granted(key) /\ Is(key, "DENIED"),
   ToolEditedUnderGrant  |-> \E key \in Keys : Unspent(key) /\ db.effects[key].tool # db.tool,
   RoomReleasedAndReused |-> Limit = 1 /\ \E a, b \in Keys : Is(a, "FAILED") /\ Is(b, "SUCCEEDED"),
   InFlightAfterCancel   |-> \E m \in Outbound : m.attempt.call.run \in cancelled,
   ParentWaitsForChild   |-> db.runs["root"] = "CANCELLING" /\ InFlight(db, "root") = {},
   ChildCancelledAlone   |-> db.runs["root"] \in Open /\ \E run \in Runs : db.runs[run] = "CANCELLED",
   UnknownAfterSeal      |-> db.runs["root"] \in Sealed /\ \E key \in Keys : Is(key, "UNKNOWN"),
   RunCompleted          |-> db.runs["root"] = "COMPLETED",
   RunFailed             |-> db.runs["root"] = "FAILED",
   RunCancelled          |-> db.runs["root"] = "CANCELLED"]

ASSUME TLCSet(1, {})

\* Always true. It prints what is sought, and each sight when first seen, for scripts/tla.ts to read.
Survey ==
  LET sights == Sights
  IN  /\ Init => \A name \in DOMAIN sights : PrintT(<<"sought", name>>)
      /\ \A name \in DOMAIN sights \ TLCGet(1) :
           sights[name] => PrintT(<<"seen", name>>) /\ TLCSet(1, TLCGet(1) \cup {name})
==============================================================================
