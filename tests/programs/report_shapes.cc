// Overloads, templates and virtual calls: many functions that share a short name.
#include <memory>
#include <vector>

namespace shapes
{
struct Shape {
	virtual ~Shape() = default;
	virtual int area() const = 0;
};

static int scale(int value)
{
	return 2 * value;
}

static int scale(int value, int times)
{
	return times * scale(value);
}

template <int side> struct Square : Shape {
	int area() const override
	{
		return scale(side, side);
	}
};
} // namespace shapes

int main()
{
	std::vector<std::unique_ptr<shapes::Shape>> all;
	int sum = 0;

	all.push_back(std::make_unique<shapes::Square<1>>());
	all.push_back(std::make_unique<shapes::Square<2>>());
	for (const auto &shape : all)
		sum += shape->area();
	return sum != 10;
}
