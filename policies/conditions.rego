# Conditions, in three-valued logic: each is true, false or unknown.
#
# input.facts maps the name of a fact to its value, and lacks the facts that are missing. input.origins maps the name
# of an argument to the distinct origins of its values, and lacks the arguments that have none. In the same way
# input.hosts has the host of an address, input.entitled whether a reader is, and input.after, for each earlier call
# that a rule asks about, whether it succeeded for the value.
package sluice.conditions

import data.sluice.patterns

unknown := "unknown"

# The tests of a rule's `when` that are not plainly true.
unmet(when) := [{"fact": fact, "operator": operator, "truth": truth} |
	some fact, condition in when
	some operator, operand in condition
	truth := outer_truth(fact, operator, operand)
	truth != true
]

refuted(tests) if tests[_].truth == false

# Rego has no recursion, so each of the two `not`s that a condition may nest has a function of its own.
outer_truth(fact, operator, operand) := plain_truth(fact, operator, operand) if {
	operator != "not"
} else := not_all({inner_truth(fact, key, value) | some key, value in operand})

inner_truth(fact, operator, operand) := plain_truth(fact, operator, operand) if {
	operator != "not"
} else := not_all({plain_truth(fact, key, value) | some key, value in operand})

not_all(truths) if {
	false in truths
} else := unknown if {
	unknown in truths
} else := false

# Whatever is undefined from here down is unknown: a missing fact, a wrong type, an error in a builtin. That is what
# keeps a deny rule from silently not firing.
plain_truth(fact, operator, operand) := truth if {
	truth := determined(fact, operator, operand)
} else := unknown

determined(fact, operator, operand) := exists(fact) == operand if {
	operator == "exists"
} else := comes_from(input.origins[fact], listed(operand)) if {
	operator == "origin"
} else := truth if {
	truth := compare(operator, input.facts[fact], resolved(operand))
} else := within(input.hosts[fact], listed(operand)) if {
	operator == "domain"
} else := input.entitled[fact] == operand if {
	operator == "entitled"
} else := input.after[fact][concat(" ", [operand.tool, operand.arg])] if {
	operator == "after"
}

within(host, domains) if {
	some domain in domains
	endswith(concat(".", ["", host]), concat(".", ["", domain]))
} else := false

exists(fact) if {
	_ = input.facts[fact]
} else := false

resolved(operand) := operand if not is_object(operand)

resolved(operand) := input.facts[operand["$from"]] if is_object(operand)

listed(operand) := operand if {
	is_array(operand)
} else := [operand]

# A list with some origins wanted and some not stays unknown. Were it false, one trusted member would hide the others
# from `origin: untrusted`.
comes_from(origins, wanted) := truth if {
	truths := {truth | some origin in origins; truth := origin in wanted}
	count(truths) == 1
	some truth in truths
}

compare(operator, value, operand) := order(operator, value, operand) if {
	is_number(value)
	is_number(operand)
} else := value == operand if {
	operator == "eq"
	is_scalar(value)
	type_name(value) == type_name(operand)
} else := among(value, operand) if {
	operator == "in"
	is_scalar(value)
	is_array(operand)
} else := patterns.fits_any(listed(operand), value) if {
	operator == "glob"
	is_string(value)
}

order("eq", a, b) := a == b

order("gt", a, b) := a > b

order("gte", a, b) := a >= b

order("lt", a, b) := a < b

order("lte", a, b) := a <= b

among(value, members) if {
	value in members
} else := false if {
	type := type_name(value)
	some member in members
	type_name(member) == type
}

is_scalar(value) if {
	not is_object(value)
	not is_array(value)
}
