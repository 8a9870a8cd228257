-------------------------------- MODULE Steps --------------------------------
(* What a gateway decides. As in the code, a step is a pure function from a *)
(* tenant's state, t, to the next. Operators are named for the functions in *)
(* services/gateway that they stand for.                                    *)
EXTENDS Kernel, Naturals

CONSTANTS
  Calls,        \* What agents may propose: records [key, run, amount, asks, idempotent].
  Limit,        \* On the sum of amounts, shared by the whole run tree.
  WholeRun,     \* Whether it is a limit on the whole run, which stops once it is used up.
  MaxAttempts   \* limits.dispatchAttempts

Keys == {call.key : call \in Calls}
Runs == {"root"} \cup {call.run : call \in Calls}   \* Every other run is a child of the root.

Lineage(run)  == {"root", run}
Children(run) == IF run = "root" THEN Runs \ {"root"} ELSE {}

NoFlight == [nonce |-> 0, attempts |-> 0]
NoEffect == [state |-> "NONE"]

NewTenant ==
  [revision |-> 1,
   runs     |-> [run \in Runs |-> IF run = "root" THEN "RUNNING" ELSE "NONE"],
   effects  |-> [key \in Keys |-> NoEffect],
   used     |-> 0,     \* The limit's meter.
   tool     |-> 1,     \* The hash of the tool's definition and destination.
   events   |-> {},    \* For the ledger, in this commit.
   send     |-> {}]    \* For an executor, once this commit is durable.

EffectsIn(t, run, state) == {key \in Keys : t.effects[key].state = state /\ t.effects[key].call.run = run}
Parked(t, run)   == EffectsIn(t, run, "AWAITING_APPROVAL")
InFlight(t, run) == EffectsIn(t, run, "ADMITTED")
Unsealed(t, runs) == {run \in runs : t.runs[run] \in Open \cup Stopping}

Record(t, event)       == [t EXCEPT !.events = @ \cup {event}]
Signal(t, run, signal) == [t EXCEPT !.runs[run] = Transition(@, signal)]

About(type, effect) == [type |-> type, call |-> effect.call, tool |-> effect.tool, nonce |-> effect.flight.nonce]

\* Applies a step once for each item.
Each(Step(_, _), t, items) ==
  LET after[done \in SUBSET items] ==
        IF done = {} THEN t ELSE LET item == CHOOSE any \in done : TRUE IN Step(after[done \ {item}], item)
  IN  after[items]

-----------------------------------------------------------------------------
(* approvals/                                                              *)

Unpark(t, run) == IF Parked(t, run) = {} THEN Signal(t, run, "unpark") ELSE t

\* The call will never run, and its key stays bound.
DenyParked(t, key) == Unpark([t EXCEPT !.effects[key].state = "DENIED"], t.effects[key].call.run)

Pending(t, key) == t.effects[key].state = "AWAITING_APPROVAL" /\ ~t.effects[key].granted

CastVote(t, key, decision) ==
  IF ~Pending(t, key) THEN t
  ELSE IF decision = "reject" THEN DenyParked(t, key)
  ELSE Record([t EXCEPT !.effects[key].granted = TRUE], About("granted", t.effects[key]))

\* Of an approval that is pending, or granted and not yet spent.
Lapse(t, key) == IF t.effects[key].state = "AWAITING_APPROVAL" THEN DenyParked(t, key) ELSE t

-----------------------------------------------------------------------------
(* runs/                                                                   *)

FindClosed(t, run) == \E member \in (IF Guard("ancestors") THEN Lineage(run) ELSE {run}) : t.runs[member] \notin Open

DeriveRun(t, child) ==
  IF t.runs[child] # "NONE" \/ (Guard("openParent") /\ FindClosed(t, "root")) THEN t
  ELSE [t EXCEPT !.runs[child] = "RUNNING"]

RECURSIVE SealIfDrained(_, _)
SealIfDrained(t, run) ==
  IF \/ t.runs[run] \notin Stopping
     \/ Guard("drainEffects") /\ InFlight(t, run) # {}
     \/ Guard("drainChildren") /\ Unsealed(t, Children(run)) # {}
  THEN t
  ELSE LET sealed == Signal(t, run, "drain")
       IN  IF run # "root" /\ Guard("sealParent") THEN SealIfDrained(sealed, "root") ELSE sealed

StopRun(t, run, signal) ==
  LET below   == IF Guard("cascade") THEN Unsealed(t, Children(run)) ELSE {}
      tree    == {run} \cup below
      stopped == [t EXCEPT !.runs = [r \in Runs |-> IF r \in tree THEN Transition(@[r], signal) ELSE @[r]]]
      lapsed  == Each(Lapse, stopped, UNION {Parked(t, r) : r \in tree})
  IN  IF t.runs[run] = "NONE" THEN t ELSE SealIfDrained(Each(SealIfDrained, lapsed, below), run)

Expire(t, run) == IF Guard("expiry") /\ t.runs[run] \in Open THEN StopRun(t, run, "fail") ELSE t

-----------------------------------------------------------------------------
(* gate/                                                                   *)

AttemptOf(t, key) ==
  [t EXCEPT !.send = {[call |-> t.effects[key].call, tool |-> t.tool, nonce |-> t.effects[key].flight.nonce]}]

Park(t, call) ==
  LET effect == [state |-> "AWAITING_APPROVAL", call |-> call, tool |-> t.tool, granted |-> FALSE, flight |-> NoFlight]
  IN  Signal([t EXCEPT !.effects[call.key] = effect], call.run, "park")

\* One commit reserves the amount, spends the grant, leases the effect to this nonce and writes the evidence.
Admit(t, call, nonce, grant) ==
  LET effect   == [state |-> "ADMITTED", call |-> call, tool |-> t.tool, granted |-> grant,
                   flight |-> [nonce |-> nonce, attempts |-> 1]]
      admitted == [t EXCEPT !.effects[call.key] = effect, !.used = IF Guard("reserve") THEN @ + call.amount ELSE @]
  IN  AttemptOf(Record(IF grant THEN Unpark(admitted, call.run) ELSE admitted, About("admitted", effect)), call.key)

\* Controls 3, 5, 6 and 7, in order. With `grant`, the call comes for the second time, with its approval.
Cross(t, call, nonce, grant) ==
  LET effect == t.effects[call.key]
      denied == IF grant THEN DenyParked(t, call.key) ELSE t
  IN  IF Guard("budget") /\ t.used + call.amount > Limit
        THEN IF WholeRun /\ t.used >= Limit /\ ~FindClosed(t, call.run) THEN StopRun(denied, "root", "fail") ELSE denied
      ELSE IF Guard("approvedHash") /\ grant /\ effect.tool # t.tool THEN denied
      ELSE IF Guard("openRun") /\ FindClosed(t, call.run) THEN denied
      ELSE IF Guard("keyUnused") /\ ~grant /\ effect.state # "NONE" /\ effect.call # call THEN denied
      ELSE IF Guard("ask") /\ call.asks /\ ~grant THEN Park(t, call)
      ELSE Admit(t, call, nonce, grant)

SameTool(t, effect) == Guard("sameTool") => effect.tool = t.tool

\* A read. It dispatches only if this very proposal made the admission, in a commit whose answer was lost.
Recorded(t, key, nonce) ==
  LET effect == t.effects[key]
  IN  IF effect.state = "ADMITTED" /\ (Guard("nonce") => effect.flight.nonce = nonce) /\ SameTool(t, effect)
      THEN AttemptOf(t, key) ELSE t

Propose(t, call, nonce) ==
  LET earlier == t.effects[call.key]
  IN  IF t.runs[call.run] = "NONE" THEN t
      ELSE IF Guard("replay") /\ earlier.state # "NONE" /\ earlier.call = call THEN Recorded(t, call.key, nonce)
      ELSE Cross(t, call, nonce, FALSE)

Redeem(t, key, nonce) ==
  LET effect == t.effects[key]
  IN  IF effect.state = "NONE" \/ ~effect.call.asks \/ (Guard("granted") /\ ~effect.granted) THEN t
      ELSE IF Guard("unspent") /\ effect.state # "AWAITING_APPROVAL" THEN Recorded(t, key, nonce)
      ELSE Cross(t, effect.call, nonce, TRUE)

-----------------------------------------------------------------------------
(* effects/                                                                *)

MayResend(t, effect) ==
  /\ Guard("idempotentOnly") => effect.call.idempotent
  /\ Guard("boundedAttempts") => effect.flight.attempts < MaxAttempts
  /\ Guard("resendOpen") => ~FindClosed(t, effect.call.run)
  /\ SameTool(t, effect)

Resend(t, key, fresh) ==
  LET resent == [t EXCEPT !.effects[key].flight = [nonce |-> fresh, attempts |-> @.attempts + 1]]
  IN  AttemptOf(Record(resent, About("resent", resent.effects[key])), key)

\* Only an effect that is known not to have happened gives its amount back.
Held(effect) ==
  IF effect.state = "FAILED" \/ (effect.state = "UNKNOWN" /\ ~Guard("unknownHolds")) THEN 0 ELSE effect.call.amount

\* While there is any doubt, the flight is kept, so that a late outcome can still be taken.
Conclude(t, key, state, doubt) ==
  LET effect == [t.effects[key] EXCEPT !.state = state, !.flight = IF doubt THEN @ ELSE NoFlight]
  IN  [t EXCEPT !.effects[key] = effect, !.used = (@ + Held(effect)) - Held(t.effects[key])]

\* Takes the outcome of the attempt that held `nonce`. Another attempt, if there is one, gets `fresh`.
Settle(t, key, nonce, outcome, fresh) ==
  LET effect  == t.effects[key]
      \* A superseded attempt can prove only success, and a later one's failure says nothing of an earlier one.
      ignored == Guard("superseded") /\ nonce # effect.flight.nonce /\ outcome # "SUCCEEDED"
      settled == IF Guard("earlierAttempt") /\ outcome = "FAILED" /\ effect.flight.attempts > 1
                 THEN "UNKNOWN" ELSE outcome
  IN  IF effect.state = "NONE" \/ effect.flight = NoFlight \/ ignored THEN t
      ELSE IF effect.state # "ADMITTED" /\ settled \in {"UNKNOWN", effect.state} THEN t
      ELSE IF settled = "UNKNOWN" /\ MayResend(t, effect) THEN Resend(t, key, fresh)
      ELSE SealIfDrained(Conclude(t, key, settled, settled = "UNKNOWN"), effect.call.run)

LapseLease(t, key, fresh) ==
  IF Guard("lease") /\ t.effects[key].state = "ADMITTED"
  THEN Settle(t, key, t.effects[key].flight.nonce, IF Guard("lapseUnknown") THEN "UNKNOWN" ELSE "FAILED", fresh)
  ELSE t

Resolve(t, key, state) == IF t.effects[key].state = "UNKNOWN" THEN Conclude(t, key, state, state = "FAILED") ELSE t
==============================================================================
