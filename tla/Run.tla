--------------------------------- MODULE Run ---------------------------------
(* One run, sent any signal at any time.                                    *)
EXTENDS Kernel

VARIABLE state

Park   == state' = Transition(state, "park")
Unpark == state' = Transition(state, "unpark")
Finish == state' = Transition(state, "finish")
Fail   == state' = Transition(state, "fail")
Cancel == state' = Transition(state, "cancel")
Drain  == state' = Transition(state, "drain")

Init == state = "RUNNING"
Next == Park \/ Unpark \/ Finish \/ Fail \/ Cancel \/ Drain

\* Every run expires, and what it has in flight ends. Gate.tla shows the second.
Spec == Init /\ [][Next]_state /\ WF_state(Fail) /\ WF_state(Drain)

NeverReopens == [][state' \in Open => state \in Open]_state
CancelWins   == [][state = "CANCELLING" => state' = "CANCELLED"]_state
Terminates   == <>(state \in Sealed) /\ \A seal \in Sealed : [](state = seal => [](state = seal))
==============================================================================
