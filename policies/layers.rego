# The verdict on one call.
#
# input.covenant and input.capability are lists of layers. A layer holds only the rules that name the call's tool:
#   {"unnamed": "deny", "deny": [RULE], "ask": [RULE], "allow": [RULE]}
# and a RULE is {"at": its position in the layer, "when": its conditions}, with "otherwise": "ask" if it has that.
# Conditions on any number of values are apart from the rest, under "each".
package sluice.layers

import data.sluice.conditions
import data.sluice.members

decision := {"covenant": strictest(input.covenant), "capability": strictest(input.capability)}

# A verdict over a list of layers, with the rulings of the layers that gave it.
strictest(layers) := {"verdict": verdict, "rulings": rulings} if {
	given := [ruling(layer) | some layer in layers]

	# A layer that gave no ruling must not pass for one that had no objection.
	count(given) == count(layers)
	verdict := worst({each.verdict | some each in given})
	rulings := {index: each.rules | some index, each in given; each.verdict == verdict}
}

worst(verdicts) := "deny" if {
	"deny" in verdicts
} else := "ask" if {
	"ask" in verdicts
} else := "allow"

ruling(layer) := precedence(layer.unnamed, firing(layer.deny), firing(layer.ask), tried(layer.allow))

precedence(unnamed, denies, asks, allows) := {"verdict": "deny", "rules": denies} if {
	count(denies) > 0
} else := {"verdict": "ask", "rules": array.concat(asks, fallbacks(allows))} if {
	# The fallbacks count too: adding an ask rule never loosens who has to approve.
	count(asks) > 0
} else := {"verdict": "allow", "rules": [rule]} if {
	rule := holding(allows)[0]
} else := {"verdict": "ask", "rules": rules} if {
	rules := fallbacks(allows)
	count(rules) > 0
} else := {"verdict": "allow", "rules": []} if {
	unnamed == "allow"
	count(allows) == 0
} else := {"verdict": "deny", "rules": allows}

tried(rules) := [{"at": rule.at, "asks": object.get(rule, "otherwise", "") == "ask", "unmet": unmet} |
	some rule in rules
	unmet := against_allow(rule)
]

against_allow(rule) := conditions.unmet(rule.when) if {
	not rule.each
} else := array.concat(conditions.unmet(rule.when), members.unmet(rule.each))

# A deny or an ask fires unless one of its tests is plainly false.
firing(rules) := [{"at": rule.at, "unmet": array.concat(plain, plural)} |
	some rule in rules
	plain := conditions.unmet(rule.when)
	not conditions.refuted(plain)
	plural := members.unmet_by_all(object.get(rule, "each", {}))
	not conditions.refuted(plural)
]

# An allow holds only if all of its tests are plainly true.
holding(allows) := [rule | some rule in allows; count(rule.unmet) == 0]

# The `otherwise: ask` rules, which speak only when no allow holds.
fallbacks(allows) := [rule | count(holding(allows)) == 0; some rule in allows; rule.asks]
