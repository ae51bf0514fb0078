/* The C++ library calls the virtual functions of these classes, and the destructor of a thrown one.
 */
#include <locale>
#include <ostream>
#include <stdexcept>

#include "effects.h"

LEAF(deeper)

struct Buffer : std::streambuf {
};

struct Sink : Buffer {
	KEEP int overflow(int character) override
	{
		deeper();
		return character;
	}
};

struct Comma : std::numpunct<char> {
	KEEP char do_decimal_point() const override
	{
		deeper();
		return ',';
	}
};

struct Failure : std::exception {
	KEEP const char *what() const noexcept override
	{
		deeper();
		return "failure";
	}
};

struct Plain {
	KEEP ~Plain()
	{
		deeper();
		EFFECT();
	}
};

static KEEP void puts_one(std::ostream &stream)
{
	stream.put('x');
	EFFECT();
}

static KEEP void formats(std::ostream &stream)
{
	stream.imbue(std::locale(std::locale::classic(), new Comma));
	stream << 1;
	EFFECT();
}

static KEEP void catches()
{
	try {
		throw Plain();
	} catch (const Plain &) {
		EFFECT();
	}
}

static KEEP void gives_up()
{
	throw Failure();
}

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char **)
{
	Sink sink;
	std::ostream stream(&sink);

	puts_one(stream);
	formats(stream);
	catches();
	if (argc > 1)
		gives_up();
	return 0;
}
