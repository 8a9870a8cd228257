package sluice.members_test

import data.sluice.members

call := {
	"facts": {"low": 5, "high": 25},
	"members": {"args.both.*": ["low", "high"], "args.gaps.*": ["low", "gap"], "addresses": []},
	"blank": {"gap": true},
}

for_allow(fact, condition) := {test.truth | some test in unmet} if {
	unmet := members.unmet({fact: condition}) with input as call
}

for_deny(fact, condition) := {test.truth | some test in unmet} if {
	unmet := members.unmet_by_all({fact: condition}) with input as call
}

test_an_allow_needs_every_value_and_a_deny_only_one if {
	for_allow("args.both.*", {"gt": 0}) == set()
	for_allow("args.both.*", {"gt": 10}) == {false}
	for_deny("args.both.*", {"gt": 10}) == set()
}

test_one_value_must_meet_the_whole_condition if for_deny("args.both.*", {"gt": 10, "lt": 20}) == {false}

test_no_values_satisfy_an_allow_and_not_a_deny if {
	for_allow("addresses", {"eq": 1}) == set()
	for_deny("addresses", {"eq": 1}) == {false}
}

test_a_blank_is_unknown_unless_it_is_optional if {
	for_allow("args.gaps.*", {"lt": 10}) == {"unknown"}
	for_allow("args.gaps.*", {"lt": 10, "optional": true}) == set()
	for_deny("args.gaps.*", {"gt": 10}) == {"unknown"}
	for_deny("args.gaps.*", {"gt": 10, "optional": true}) == {false}
}

test_values_that_were_not_given_are_unknown if for_deny("readers", {"entitled": false, "optional": true}) == {"unknown"}
