package sluice.conditions_test

import data.sluice.conditions

call := {
	"facts": {"args.amount": 20, "args.to": "ana@example.com", "args.gift": false, "run.context.cap": 50},
	"origins": {"args.to": ["trusted"], "args.cc": ["trusted", "untrusted"]},
}

truths(fact, condition) := [each.truth | some each in unmet] if {
	unmet := conditions.unmet({fact: condition}) with input as call
}

test_tests_that_hold_are_not_reported if {
	truths("args.amount", {"gt": 0, "lte": {"$from": "run.context.cap"}, "in": [20], "not": {"eq": 21}}) == []
	truths("args.to", {"glob": "*@example.com", "origin": "trusted"}) == []
	truths("args.gift", {"exists": true, "eq": false}) == []
}

test_a_failed_test_is_named if {
	unmet := conditions.unmet({"args.amount": {"gt": 0, "lt": 5}}) with input as call
	unmet == [{"fact": "args.amount", "operator": "lt", "truth": false}]
}

test_missing_and_mistyped_facts_are_unknown if {
	truths("args.absent", {"gt": 0}) == ["unknown"]
	truths("args.to", {"gt": 0}) == ["unknown"]
	truths("args.amount", {"in": ["20"]}) == ["unknown"]
	truths("args.amount", {"lte": {"$from": "run.context.absent"}}) == ["unknown"]
}

test_not_keeps_unknown if {
	truths("args.absent", {"not": {"gt": 0}}) == ["unknown"]
	truths("args.absent", {"not": {"not": {"gt": 0}}}) == ["unknown"]
}

test_exists_is_always_determinate if {
	truths("args.absent", {"exists": true}) == [false]
	truths("args.absent", {"not": {"exists": true, "gt": 0}}) == []
}

test_mixed_origins_are_unknown_either_way if {
	truths("args.cc", {"origin": "trusted"}) == ["unknown"]
	truths("args.cc", {"not": {"origin": "untrusted"}}) == ["unknown"]
}
