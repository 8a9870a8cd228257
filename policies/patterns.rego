# Patterns in which `*` stands for any run of characters and nothing else is special.
package sluice.patterns

# Undefined, never false, if a pattern could not be tried.
fits_any(patterns, text) := true in fitted if {
	fitted := [fits(split(pattern, "*"), text) | some pattern in patterns]
	count(fitted) == count(patterns)
}

# Compiling an expression costs more than a whole decision, so a pattern with at most one star does without.
fits(parts, text) := text == parts[0] if {
	count(parts) == 1
} else := has_ends(text, parts[0], parts[1]) if {
	count(parts) == 2
} else := regex.match(expression(parts), text)

has_ends(text, first, last) if {
	startswith(text, first)
	endswith(text, last)

	# The two ends must not overlap. This copies the text, so it comes last.
	endswith(trim_prefix(text, first), last)
} else := false

# RE2 never backtracks. Between \Q and \E it reads everything literally, except \E itself.
expression(parts) := concat("", [`(?s)\A\Q`, concat(`\E.*\Q`, literals), `\E\z`]) if {
	literals := [replace(part, `\E`, `\E\\E\Q`) | some part in parts]
}
