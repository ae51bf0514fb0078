// Each way in which C++ code reaches a function.
#include "effects.h"

namespace shapes
{
struct Shape {
	KEEP Shape()
	{
		EFFECT();
	}
	virtual long area() const = 0;
	KEEP long twice() const
	{
		return area() + area();
	}
	KEEP long forward() const
	{
		return area();
	}
};

struct Square : Shape {
	KEEP Square()
	{
		EFFECT();
	}
	KEEP long area() const override
	{
		return effects;
	}
};

struct Circle : Shape {
	KEEP Circle()
	{
		EFFECT();
	}
	KEEP long area() const override
	{
		return 3 * effects;
	}
};

struct Guard {
	KEEP ~Guard()
	{
		EFFECT();
	}
	KEEP long operator[](long value) const
	{
		return value + effects;
	}
};

template <typename T> KEEP T scale(T value)
{
	return value * effects;
}

KEEP void overloaded(int value)
{
	effects = scale(value);
}

KEEP void overloaded(double value)
{
	effects = static_cast<long>(scale(value));
}
} // namespace shapes

static long (shapes::Shape::*volatile member)() const = &shapes::Shape::area;

static KEEP void use(const shapes::Shape *shape)
{
	shapes::Guard guard;

	effects = shape->twice();
	effects = shape->forward();
	effects = (shape->*member)();
	effects = guard[effects];
}

static KEEP void allocate()
{
	long *volatile number = new long;

	delete number;
}

int main()
{
	shapes::Square square;
	shapes::Circle circle;

	use(&square);
	use(&circle);
	shapes::overloaded(static_cast<int>(effects));
	shapes::overloaded(static_cast<double>(effects));
	allocate();
	return 0;
}
