package sluice.roles_test

import data.sluice.roles

scope(held, action) := answer if answer := roles.scope with input as {"roles": held, "action": action}

test_the_widest_scope_wins if {
	scope(["member"], "run.read") == "own"
	scope(["member", "auditor"], "run.read") == "tenant"
}

test_no_role_gets_nothing if scope([], "tool.list") == "none"

test_an_agent_gains_nothing_from_other_roles if {
	scope(["operator", "admin", "agent"], "approval.decide") == "none"
	scope(["operator", "admin", "agent"], "run.read") == "own"
}

test_only_the_operator_manages_tenants if {
	every action in ["tenant.list", "tenant.create", "tenant.suspend"] {
		scope(["operator"], action) == "tenant"
		every role, _ in roles.grants { scope([role], action) == "none" }
	}
}
