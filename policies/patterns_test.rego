package sluice.patterns_test

import data.sluice.patterns

test_a_star_crosses_anything if {
	patterns.fits_any(["a*z"], "a/.\nz")
	patterns.fits_any(["x", "a*m*z"], "a/.\nm\u0000z")
}

test_the_whole_text_must_fit if {
	patterns.fits_any(["a", "a*a*a", "ab*ba"], "aba") == false
	patterns.fits_any(["a*m*z"], "amz\n") == false
}

test_nothing_else_is_special if {
	patterns.fits_any([`*\E.+(*\`], `\E.+(\`)
	patterns.fits_any([`*\E.+*`, "?", "[a]"], "a") == false
}

test_a_pattern_that_cannot_be_tried_gives_no_answer if {
	count([answer | answer := patterns.fits_any(["a", 1], "b")]) == 0
}
