package sluice.layers_test

import data.sluice.layers

plain := {"at": 0, "when": {}}

doubtful := {"at": 1, "when": {"args.absent": {"gt": 0}}}

fallback := {"at": 2, "when": {"args.absent": {"exists": true}}, "otherwise": "ask"}

layer(rules) := object.union({"unnamed": "deny", "deny": [], "ask": [], "allow": []}, rules)

outcome(rules) := [ruling.verdict, [rule.at | some rule in ruling.rules]] if ruling := layers.ruling(layer(rules))

test_precedence if {
	outcome({"deny": [plain], "ask": [plain], "allow": [plain]}) == ["deny", [0]]
	outcome({"ask": [plain], "allow": [fallback, plain]}) == ["ask", [0]]
	outcome({"allow": [fallback, plain]}) == ["allow", [0]]
	outcome({"allow": [fallback]}) == ["ask", [2]]
	outcome({}) == ["deny", []]
}

test_doubt_satisfies_a_deny_or_an_ask_but_no_allow if {
	outcome({"deny": [doubtful], "allow": [plain]}) == ["deny", [1]]
	outcome({"ask": [doubtful], "allow": [plain]}) == ["ask", [1]]
	outcome({"allow": [doubtful]}) == ["deny", [1]]
}

test_an_ask_rule_does_not_displace_a_fallback if outcome({"ask": [plain], "allow": [fallback]}) == ["ask", [0, 2]]

test_unnamed_covers_only_tools_that_no_allow_names if {
	outcome({"unnamed": "allow"}) == ["allow", []]
	outcome({"unnamed": "allow", "allow": [doubtful]}) == ["deny", [1]]
}

test_the_strictest_layer_wins if {
	layers.strictest([]).verdict == "allow"
	layers.strictest([layer({"allow": [plain]}), layer({"ask": [plain]})]).verdict == "ask"
	layers.strictest([layer({"ask": [plain]}), layer({})]) == {"verdict": "deny", "rulings": {1: []}}
}

test_a_layer_with_no_ruling_leaves_no_verdict if not layers.strictest([layer({"allow": [plain]}), {}])
