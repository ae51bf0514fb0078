// Signatures that calling conventions treat differently. Each function takes an int and a double
// last, whose places show what the parameters before them took.
#include <cstdint>
#include <string>

#define TRACED extern "C" __attribute__((noinline))

volatile int last_int;
volatile double last_double;

#define PROBE int n, double d
#define USE() (last_int = n, last_double = d)

struct two_ints {
	int a, b;
};
struct three_ints {
	int a, b, c;
};
struct two_floats {
	float x, y;
};
struct three_floats {
	float v[3];
};
struct four_doubles {
	double v[4];
};
struct five_floats {
	float v[5];
};
struct mixed {
	double weight;
	long count;
};
struct shared_word {
	float ratio;
	int count;
};
struct wide {
	long long value;
};
struct large {
	long words[5];
};
struct bytes {
	char text[3];
};
struct bits {
	unsigned low : 3, high : 20;
	float ratio;
};
struct __attribute__((packed)) misaligned {
	char tag;
	int value;
};
struct extended {
	long double value;
};
struct empty {
};
struct derived : two_floats {
	float z;
};
union number {
	double real;
	long long whole;
};
union floats {
	float one, two[2];
};
struct destructible {
	int value;
	~destructible();
};
struct copyable {
	int value;
	copyable(int v) : value(v)
	{
	}
	copyable(const copyable &other);
};
struct defaulted {
	int value;
	defaulted() = default;
	defaulted(const defaulted &) = default;
	~defaulted() = default;
};
struct holder {
	destructible inner;
};
enum class small : uint8_t {
	one = 1
};
using method = int (two_ints::*)();
using complex = __complex__ double;

destructible::~destructible()
{
	last_int = value;
}

copyable::copyable(const copyable &other) : value(other.value + 1)
{
}

// As an argument: first, after three words, and with the registers nearly used up.
#define PASSES(name, type)                                                                       \
	TRACED void first_##name(type, PROBE)                                                    \
	{                                                                                        \
		USE();                                                                           \
	}                                                                                        \
	TRACED void fourth_##name(int, float, int, int, type, PROBE)                             \
	{                                                                                        \
		USE();                                                                           \
	}                                                                                        \
	TRACED void late_##name(int, int, int, int, int, double, double, double, double, double, \
				double, double, type, int, int, type, float f, PROBE)            \
	{                                                                                        \
		last_double = f;                                                                 \
		USE();                                                                           \
	}

#define RETURNS(name, type)               \
	extern "C" type make_##name();    \
	TRACED type returns_##name(PROBE) \
	{                                 \
		USE();                    \
		return make_##name();     \
	}

#define BOTH(name, type) PASSES(name, type) RETURNS(name, type)

BOTH(char, char)
BOTH(short, short)
BOTH(bool, bool)
BOTH(long_long, long long)
BOTH(float, float)
BOTH(double, double)
BOTH(long_double, long double)
BOTH(pointer, const char *)
BOTH(small, small)
BOTH(method, method)
BOTH(complex, complex)
BOTH(two_ints, two_ints)
BOTH(three_ints, three_ints)
BOTH(two_floats, two_floats)
BOTH(three_floats, three_floats)
BOTH(four_doubles, four_doubles)
BOTH(five_floats, five_floats)
BOTH(mixed, mixed)
BOTH(shared_word, shared_word)
BOTH(wide, wide)
BOTH(large, large)
BOTH(bytes, bytes)
BOTH(bits, bits)
BOTH(misaligned, misaligned)
BOTH(extended, extended)
BOTH(empty, empty)
BOTH(derived, derived)
BOTH(number, number)
BOTH(floats, floats)
BOTH(destructible, destructible)
BOTH(copyable, copyable)
BOTH(defaulted, defaulted)
BOTH(holder, holder)
BOTH(string, std::string)
#ifdef __SIZEOF_INT128__
BOTH(int128, __int128)
#endif

TRACED void variadic(float f, PROBE, ...)
{
	last_double = f;
	USE();
}
