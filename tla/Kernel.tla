------------------------------- MODULE Kernel -------------------------------
(* The run kernel, services/gateway/runs/kernel.ts, stated as rules rather *)
(* than as its table. A test compares the two, edge for edge.              *)

CONSTANT Off   \* The guards that are taken away. Empty, for Sluice as built.

Guard(name) == name \notin Off

Open     == {"RUNNING", "AWAITING_APPROVAL"}
Stopping == {"FINISHING", "FAILING", "CANCELLING"}
Sealed   == {"COMPLETED", "FAILED", "CANCELLED"}

SealOf == [FINISHING |-> "COMPLETED", FAILING |-> "FAILED", CANCELLING |-> "CANCELLED"]

Applies(s, signal) ==
  CASE signal \in {"park", "unpark"} -> s \in Open \/ ~Guard("staysStopped")
    [] signal \in {"finish", "fail"} -> s \in Open \/ ~Guard("firstStop")
    [] signal = "cancel"             -> s \notin Sealed \/ ~Guard("staysSealed")
    [] signal = "drain"              -> s \in Stopping

Target(s, signal) ==
  CASE signal = "park"   -> "AWAITING_APPROVAL"
    [] signal = "unpark" -> "RUNNING"
    [] signal = "finish" -> "FINISHING"
    [] signal = "fail"   -> "FAILING"
    [] signal = "cancel" -> "CANCELLING"
    [] signal = "drain"  -> SealOf[s]

Transition(s, signal) == IF Applies(s, signal) THEN Target(s, signal) ELSE s
=============================================================================
