--------------------------------- MODULE Gate ---------------------------------
(* Gateways that run Steps.tla against one database, the executors and the   *)
(* upstream behind them, and everything that can go wrong in between. Any    *)
(* request may be repeated, at any gateway, and any fault may recur forever. *)
EXTENDS Steps, FiniteSets, Sequences

CONSTANTS
  Gateways,
  Tools       \* How many definitions the tool has in its life.

VARIABLES
  db,         \* The tenant, as committed.
  copy,       \* copy[g]: the tenant, as gateway g last knew it.
  doubts,     \* doubts[g]: the admissions that g tried to commit, and heard no answer to.
  wire,       \* The attempts on their way to the upstream, and the outcomes on their way back.
  \* What the outside world sees:
  ledger,     \* The events that are durable.
  upstream,   \* upstream[key]: the requests that arrived with this key, and whether each took effect.
  cancelled   \* The runs whose cancel has been acknowledged.

vars == <<db, copy, doubts, wire, ledger, upstream, cancelled>>

NoCopy == [revision |-> 0]

Init ==
  /\ db = NewTenant
  /\ copy = [g \in Gateways |-> NoCopy]
  /\ doubts = [g \in Gateways |-> {}]
  /\ wire = {}
  /\ ledger = {}
  /\ upstream = [key \in Keys |-> <<>>]
  /\ cancelled = {}

Events(types, key) == {event \in ledger : event.type \in types /\ event.call.key = key}
Attempts(key)      == Events({"admitted", "resent"}, key)
Requests(key)      == {upstream[key][i] : i \in DOMAIN upstream[key]}
Happened(key)      == \E request \in Requests(key) : request.done

\* Nonces are random. All that matters of a new one is that no commit has held it.
Fresh(key) == Cardinality(Attempts(key)) + 1

-------------------------------------------------------------------------------
(* state/: a turn runs a step on the gateway's copy, and commits the result.  *)

\* The commit's one guard. A turn that fails it writes nothing and releases nothing, so it is no step at all.
Agrees(g) == copy[g].revision # 0 /\ (Guard("revision") => copy[g].revision = db.revision)

Read(g) ==
  /\ copy[g] # db
  /\ copy' = [copy EXCEPT ![g] = db]
  /\ UNCHANGED <<db, doubts, wire, ledger, upstream, cancelled>>

\* A commit is answered, or lands and loses its answer, or never lands. A gateway cannot tell the last two apart.
Fates == {"answered", "unanswered", "dropped"}

Released(fate) == fate = "answered" \/ ~Guard("durableFirst")

Dispatch(attempt) == [attempt |-> attempt, late |-> FALSE, outcome |-> "NONE"]

\* `rest` is the wire without this turn's dispatch.
Commit(g, t, fate, rest) ==
  /\ IF fate = "dropped" \/ [t EXCEPT !.send = {}] = copy[g]
     THEN UNCHANGED <<db, ledger>>
     ELSE /\ db' = [t EXCEPT !.revision = @ + 1, !.events = {}, !.send = {}]
          /\ ledger' = ledger \cup t.events
  /\ copy' = [copy EXCEPT ![g] = IF fate = "answered" THEN db' ELSE NoCopy]
  /\ wire' = IF Released(fate) THEN rest \cup {Dispatch(attempt) : attempt \in t.send} ELSE rest
  /\ UNCHANGED upstream

\* A turn that leaves nothing to remember: if its answer is lost, whoever wanted it asks again.
Turn(g, t, rest) ==
  /\ t # copy[g]
  /\ \E fate \in Fates : Commit(g, t, fate, rest)
  /\ UNCHANGED <<doubts, cancelled>>

\* A turn at the gate. A nonce that never landed is as good as a fresh one, so only one that did is kept.
Passage(g, t) ==
  /\ t # copy[g]
  /\ \E fate \in Fates :
       /\ Commit(g, t, fate, wire)
       /\ doubts' = [doubts EXCEPT ![g] = IF fate = "unanswered" THEN @ \cup t.send ELSE @]
  /\ UNCHANGED cancelled

\* The lane runs the step again, with the same nonce. Propose and Redeem both come to Recorded.
Insist(g) ==
  /\ Agrees(g)
  /\ \E doubt \in doubts[g] :
       /\ Commit(g, Recorded(copy[g], doubt.call.key, doubt.nonce), "answered", wire)
       /\ doubts' = [doubts EXCEPT ![g] = @ \ {doubt}]
  /\ UNCHANGED cancelled

Crash(g) ==
  /\ copy' = [copy EXCEPT ![g] = NoCopy]
  /\ doubts' = [doubts EXCEPT ![g] = {}]
  /\ UNCHANGED <<db, wire, ledger, upstream, cancelled>>

-------------------------------------------------------------------------------
(* Agents and people                                                         *)

AgentProposes(g) == Agrees(g) /\ \E call \in Calls : Passage(g, Propose(copy[g], call, Fresh(call.key)))
AgentDerives(g)  == Agrees(g) /\ \E run \in Children("root") : Turn(g, DeriveRun(copy[g], run), wire)
AgentFinishes(g) == Agrees(g) /\ \E run \in Runs : Turn(g, StopRun(copy[g], run, "finish"), wire)

PersonGrants(g)  == Agrees(g) /\ \E key \in Keys : Turn(g, CastVote(copy[g], key, "approve"), wire)
PersonRejects(g) == Agrees(g) /\ \E key \in Keys : Turn(g, CastVote(copy[g], key, "reject"), wire)

PersonEditsTool(g) == Agrees(g) /\ copy[g].tool < Tools /\ Turn(g, [copy[g] EXCEPT !.tool = @ + 1], wire)

\* The person looks at the upstream, and tells the truth about what is there now.
PersonResolves(g) ==
  /\ Agrees(g)
  /\ \E key \in Keys : Turn(g, Resolve(copy[g], key, IF Happened(key) THEN "SUCCEEDED" ELSE "FAILED"), wire)

PersonCancels(g) ==
  /\ Agrees(g)
  /\ \E run \in {r \in Runs \ cancelled : copy[g].runs[r] # "NONE"}, fate \in Fates :
       /\ Commit(g, StopRun(copy[g], run, "cancel"), fate, wire)
       /\ cancelled' = IF Released(fate) THEN cancelled \cup {run} ELSE cancelled
  /\ UNCHANGED doubts

-------------------------------------------------------------------------------
(* due-work.ts. There is no clock: whatever can fall due may do so now.      *)

GrantIsRedeemed(g) == Agrees(g) /\ \E key \in Keys : Passage(g, Redeem(copy[g], key, Fresh(key)))
ApprovalLapses(g)  == Agrees(g) /\ \E key \in Keys : Turn(g, Lapse(copy[g], key), wire)
RunExpires(g)      == Agrees(g) /\ \E run \in Runs : Turn(g, Expire(copy[g], run), wire)

\* A lease is never shorter than its attempt's start deadline, so that has passed too.
PastDeadline(key, nonce) ==
  {IF m.attempt.call.key = key /\ m.attempt.nonce = nonce /\ m.outcome = "NONE" THEN [m EXCEPT !.late = TRUE] ELSE m
     : m \in wire}

LeaseLapses(g) ==
  /\ Agrees(g)
  /\ \E key \in Keys :
       Turn(g, LapseLease(copy[g], key, Fresh(key)), PastDeadline(key, copy[g].effects[key].flight.nonce))

-------------------------------------------------------------------------------
(* Executors and the upstream                                                *)

Outbound == {m \in wire : m.outcome = "NONE"}

Answer(m, outcome) == wire' = (wire \ {m}) \cup {[m EXCEPT !.outcome = outcome, !.late = FALSE]}

\* A 2xx means that it took effect and a 4xx that it did not. A 5xx, a reset or a timeout may mean either.
Replies == {<<"SUCCEEDED", TRUE>>, <<"FAILED", FALSE>>, <<"UNKNOWN", TRUE>>, <<"UNKNOWN", FALSE>>}

ExecutorSends ==
  /\ \E m \in Outbound : \E <<outcome, done>> \in Replies :
       /\ Guard("startDeadline") => ~m.late
       /\ upstream' = [upstream EXCEPT ![m.attempt.call.key] =
                         Append(@, [call |-> m.attempt.call, tool |-> m.attempt.tool, done |-> done])]
       /\ Answer(m, outcome)
  /\ UNCHANGED <<db, copy, doubts, ledger, cancelled>>

ExecutorRefuses ==
  /\ \E m \in Outbound : Answer(m, "FAILED")
  /\ UNCHANGED <<db, copy, doubts, ledger, upstream, cancelled>>

\* By the bus, or with the executor or gateway that held it.
MessageIsLost ==
  /\ \E m \in wire : wire' = wire \ {m}
  /\ UNCHANGED <<db, copy, doubts, ledger, upstream, cancelled>>

\* The outcome stays on the wire, to be settled again, until it is lost.
OutcomeSettles(g) ==
  /\ Agrees(g)
  /\ \E m \in wire \ Outbound :
       LET key == m.attempt.call.key
       IN  Turn(g, Settle(copy[g], key, m.attempt.nonce, m.outcome, Fresh(key)), wire)

-------------------------------------------------------------------------------

Next ==
  \/ \E g \in Gateways :
       \/ Read(g) \/ Insist(g) \/ Crash(g) \/ OutcomeSettles(g)
       \/ AgentProposes(g) \/ AgentDerives(g) \/ AgentFinishes(g)
       \/ PersonGrants(g) \/ PersonRejects(g) \/ PersonEditsTool(g) \/ PersonResolves(g) \/ PersonCancels(g)
       \/ GrantIsRedeemed(g) \/ ApprovalLapses(g) \/ RunExpires(g) \/ LeaseLapses(g)
  \/ ExecutorSends \/ ExecutorRefuses \/ MessageIsLost

Spec == Init /\ [][Next]_vars

\* Some gateway keeps coming back, and its due work is not lost every time. Nobody else owes anything.
FairSpec ==
  /\ Spec
  /\ WF_vars(\E g \in Gateways : Read(g))
  /\ SF_vars(\E g \in Gateways : (RunExpires(g) \/ LeaseLapses(g)) /\ db' # db)

\* Revisions only rise, so a copy that fails the guard fails it for good, and what it holds cannot matter.
\* TLC tells states apart by this, which leaves out such copies and the revisions' values.
View ==
  LET Rows(t) == [t EXCEPT !.revision = 0]
  IN  <<Rows(db), [g \in Gateways |-> IF Agrees(g) THEN Rows(copy[g]) ELSE NoCopy],
        doubts, wire, ledger, upstream, cancelled>>
===============================================================================
