------------------------------ MODULE Fallback ------------------------------
(* One request to a model, with its fallbacks: services/cognition/router.  *)
(* Each try is an effect of its own, which the gate admits only if its     *)
(* worst case fits the budget. A failed try may still have cost anything   *)
(* up to that. A test compares Choice with the code, in every state.       *)
EXTENDS Naturals

CONSTANTS Off, Budget, TriesPerModel

Guard(name) == name \notin Off

Models == 1..3               \* In the order of preference.
Worst  == <<3, 1, 2>>        \* What a try can cost.
None   == 0

VARIABLES local, localOnly,  \* Fixed, and every combination is tried.
          tries, out, choice,
          spent, leaked, status
vars == <<local, localOnly, tries, out, choice, spent, leaked, status>>

Choice(t, o) ==
  LET eligible == {m \in Models : /\ m \notin o
                                  /\ t[m] < TriesPerModel \/ ~Guard("boundedTries")
                                  /\ m \in local \/ ~localOnly \/ ~Guard("localOnly")}
      before(m, n) == t[m] < t[n] \/ (t[m] = t[n] /\ m <= n)
  IN IF eligible = {} THEN None ELSE CHOOSE m \in eligible : \A n \in eligible : before(m, n)

Init == /\ local \in SUBSET Models /\ localOnly \in BOOLEAN
        /\ tries = [m \in Models |-> 0] /\ out = {} /\ choice = Choice(tries, out)
        /\ spent = 0 /\ leaked = FALSE /\ status = "trying"

Fits == spent + Worst[choice] <= Budget \/ ~Guard("eachTryReserves")

\* The count stops at the bound, so that the model stays finite without that guard.
Try(isOut, next) ==
  /\ status = "trying"
  /\ tries' = [tries EXCEPT ![choice] = IF @ < TriesPerModel THEN @ + 1 ELSE @]
  /\ out' = IF isOut THEN out \cup {choice} ELSE out
  /\ choice' = Choice(tries', out')
  /\ status' = next
  /\ UNCHANGED <<local, localOnly>>

Sent(costs) == /\ \E cost \in costs : spent' = IF spent > Budget THEN spent ELSE spent + cost
               /\ leaked' = (leaked \/ (localOnly /\ choice \notin local))

Answer  == choice # None /\ Fits /\ Try(FALSE, "answered") /\ Sent({Worst[choice]})
Stumble == choice # None /\ Fits /\ Try(FALSE, "trying") /\ Sent({0, Worst[choice]})
Refuse  == choice # None /\ Fits /\ Try(TRUE, "trying") /\ Sent({0})
Denied  == choice # None /\ Try(TRUE, "trying") /\ UNCHANGED <<spent, leaked>>
GiveUp  == /\ status = "trying" /\ choice = None /\ status' = "failed"
           /\ UNCHANGED <<local, localOnly, tries, out, choice, spent, leaked>>
Ended   == status # "trying" /\ UNCHANGED vars

Next == Answer \/ Stumble \/ Refuse \/ Denied \/ GiveUp \/ Ended
Spec == Init /\ [][Next]_vars /\ WF_vars(Next)

StaysLocal    == ~leaked
StaysInBudget == spent <= Budget
\* Every step but the last uses up a try, of which there are only so many.
TriesRunOut   == [][status' = "trying" => \E m \in Models : tries'[m] > tries[m]]_vars
Ends          == <>(status # "trying")
=============================================================================
