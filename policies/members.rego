# Conditions on any number of values: a list's members, an optional argument, or what the gate found in a call.
#
# input.members maps such a fact to the names under which its values are given to conditions.rego. input.blank has the
# names of those that are missing, null or an empty list.
package sluice.members

import data.sluice.conditions

# For an allow, which needs every value to pass: the tests that some value does not plainly pass.
unmet(each) := [{"fact": fact, "operator": operator, "truth": truth} |
	some fact, condition in each
	some [operator, truth] in failures(results(fact, condition))
]

# For a deny or an ask, which any one value sets off: false only if every value plainly fails, or there is none.
unmet_by_all(each) := [{"fact": fact, "operator": operator, "truth": truth} |
	some fact, condition in each
	some [operator, truth] in doubts([tests | some tests in results(fact, condition); not conditions.refuted(tests)])
]

doubts(standing) := {["each", false]} if {
	count(standing) == 0
} else := set() if {
	[] in standing
} else := failures(standing)

failures(lists) := {[test.operator, test.truth] | some tests in lists; some test in tests}

# A fact whose values are not given stands for itself, and so is missing, and so is unknown.
results(fact, condition) := [conditions.unmet({name: operators}) |
	operators := object.remove(condition, {"optional"})
	some name in object.get(input, ["members", fact], [fact])
	not excused(name, condition)
]

excused(name, condition) if {
	condition.optional == true
	input.blank[name]
}
