# awk -v seed=N [-v cxx=1] -f random_calls.awk: prints a random program, which prints a checksum.
# A function calls only those after it, and every call uses up fuel, so the program ends.

# rand() differs between awks.
function pick(count) {
	state = (state * 48271) % 2147483647
	return int(state / 7) % count
}

function callee(self) {
	return self + 1 + pick(FUNCTIONS - self)
}

function value(kind) {
	kind = pick(6)
	if (kind == 0) return "x"
	if (kind == 1) return "x + " pick(1000)
	if (kind == 2) return "x ^ y"
	if (kind == 3) return "x * " (2 * pick(99) + 1) " + y"
	if (kind == 4) return "x >> " (1 + pick(5))
	return "memory[x % 16]"
}

function call(self, kind, arguments) {
	kind = pick(cxx ? 6 : 5)
	arguments = "(" value() ", " value() ")"
	if (kind == 3) return "table[" (self + 1) " + x % " (FUNCTIONS - self) "]" arguments
	if (kind == 4) return "(*(table + " callee(self) "))" arguments
	if (kind == 5) return "shapes[x % 3]->area(" value() ")"
	return "f" callee(self) arguments
}

function switch_over(self, depth, text, count, i) {
	count = 4 + pick(6)
	text = "switch (x % " (count + 1) ") {\n"
	for (i = 0; i < count; i++)
		text = text "case " i ": " statement(self, depth + 1) (pick(4) ? " break;\n" : "\n")
	return text "}"
}

function computed_goto(self, label, text, i) {
	label = "l" (++labels) "_"
	text = "{ static void *const to[] = { &&" label "0, &&" label "1, &&" label "2 }; goto *to[x % 3];\n"
	for (i = 0; i < 3; i++)
		text = text label i ": " (pick(2) ? "y++;" : "x += " call(self) ";") "\n"
	return text "}"
}

function statement(self, depth, kind) {
	kind = pick(depth > 1 ? 8 : cxx ? 16 : 13)
	if (kind == 0) return "x += " call(self) ";"
	if (kind == 1) return call(self) ";"
	if (kind == 2) return "y = " value() ";"
	if (kind == 3) return "memory[y % 16] += " value() ";"
	if (kind == 4) return "if (x % " (2 + pick(5)) " == 0) return " call(self) ";"
	if (kind == 5) return "y += (unsigned)scale(x % 100 * 0.5, y % 7);"
	if (kind == 6) return "x += add_up(2, x, y % 9 * 1.5, y, 2.5);"
	if (kind == 7) return pick(2) ? "x += descend(y % 4);" : "y += spin(memory + x % 16, y % 3 + 1);"
	if (kind == 8) return "if (" value() " < y) { " block(self, depth + 1) "} else { " block(self, depth + 1) "}"
	if (kind == 9) return "for (unsigned i = x % 3; i; i--) { " block(self, depth + 1) "}"
	if (kind == 10) return switch_over(self, depth)
	# A computed goto may not leave the scope of a destructor, as far as clang can tell.
	if (kind == 11 && !cxx) return computed_goto(self)
	if (kind <= 12) return "if (__builtin_expect(x % 5 == 1, 0)) y += rare(x);"
	if (kind == 13) return "try { " block(self, depth + 1) "} catch (unsigned thrown) { x += thrown; " statement(self, 2) " }"
	if (kind == 14) return "{ Guard guard; " block(self, depth + 1) "}"
	return "if (x % 7 == 3) throw y;"
}

function block(self, depth, text, count) {
	for (count = 1 + pick(depth ? 2 : 5); count; count--)
		text = text statement(self, depth) "\n"
	return text
}

BEGIN {
	FUNCTIONS = 24
	state = seed * 7919 + 1
	print "#include <stdarg.h>\n#include <stdio.h>\n#define KEEP __attribute__((noinline))"
	print "static unsigned memory[16];\nstatic int fuel;"
	print "KEEP double scale(double a, float b) { return a * 1.25 + b; }"
	print "KEEP __attribute__((cold)) unsigned rare(unsigned x) { return memory[3] += x; }"
	print "KEEP unsigned descend(unsigned n) { return n ? descend(n - 1) * 3 + descend(n / 2) : ++memory[1]; }"
	print "KEEP unsigned spin(volatile unsigned *at, unsigned n) { do ++*at; while (--n); return *at; }"
	print "KEEP unsigned add_up(int pairs, ...) { va_list list; unsigned sum = 0; va_start(list, pairs);"
	print "while (pairs--) { sum += va_arg(list, unsigned); sum += va_arg(list, double); } va_end(list); return sum; }"
	if (cxx) {
		print "struct Guard { KEEP ~Guard() { memory[2]++; } };"
		print "struct Shape { virtual unsigned area(unsigned x) { return x; } };"
		print "struct Named { virtual unsigned name() { return 1; } };"
		print "struct Square : Shape { unsigned area(unsigned x) override { return descend(x % 3); } };"
		print "struct Disc : Named, Shape { unsigned area(unsigned x) override { if (x % 5 == 0) throw x; return name(); } };"
		print "Shape shape; Square square; Disc disc; Shape *shapes[] = { &shape, &square, &disc };"
	}
	for (i = 0; i <= FUNCTIONS; i++) {
		print (pick(2) ? "static " : "") "KEEP unsigned f" i "(unsigned x, unsigned y);"
		names = names "f" i ", "
	}
	print "unsigned (*table[])(unsigned, unsigned) = { " names "};"
	for (i = 0; i < FUNCTIONS; i++) {
		print "unsigned f" i "(unsigned x, unsigned y) {"
		kind = pick(8)
		if (kind == 0)
			print "do { x += " call(i) "; } while (--fuel > 0 && x % 3 == 0);"
		else if (kind > 1)
			print "if (--fuel < 0) return x;\n" block(i, 0)
		print "return " (kind == 1 || pick(2) ? call(i) : value()) ";\n}"
	}
	print "unsigned f" FUNCTIONS "(unsigned x, unsigned y) { return x + y; }"
	print "KEEP unsigned root(void) { unsigned sum = " seed "; for (unsigned i = 0; i < 48; i++) { fuel = 12;"
	print (cxx ? "try " : "") "{ sum = sum * 31 + table[i % " FUNCTIONS "](sum, i); }"
	print (cxx ? "catch (unsigned thrown) { sum += thrown; }" : "") " } return sum; }"
	print "int main(void) { unsigned sum = root(); for (int i = 0; i < 16; i++) sum = sum * 31 + memory[i];"
	print "printf(\"%u\\n\", sum); return 0; }"
}
