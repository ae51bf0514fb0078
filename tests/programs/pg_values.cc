/* C++ names and every kind of value, for uftrace to record. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

enum shade {
	DARK = 1,
	LIGHT = 2,
	GLOSSY = 8
};

struct point {
	long x, y;
};

namespace shapes
{
class box
{
      public:
	explicit box(int size) : side(size)
	{
	}
	~box()
	{
		side = 0;
	}
	int operator()(int factor) const
	{
		return side * factor;
	}

      private:
	int side;
};
} // namespace shapes

template <typename T> static T twice(T value)
{
	return value + value;
}

static long numbers(int small, long large, unsigned char byte, short negative)
{
	return small + large + byte + negative;
}

static const char *text(const char *string, char character)
{
	return character ? string : nullptr;
}

static double reals(float single, double precise, long double extended)
{
	return single + precise + static_cast<double>(extended);
}

static shade paint(shade first, void (*callback)())
{
	return callback ? first : DARK;
}

static long length(point where, const std::string name) // NOLINT(performance-*)
{
	return where.x + static_cast<long>(name.size());
}

static void fail()
{
	throw std::runtime_error("expected");
}

int main()
{
	try {
		shapes::box box(3);
		std::vector<int> sizes{ box(2), twice(4) };

		numbers(-1, 1L << 40, 200, -7);
		numbers(100001, -200000, 0, 0);
		text("line\none \"quoted\"", 'x');
		text(nullptr, '\0');
		reals(1.5F, -2.25, 3.125L);
		paint(LIGHT, fail);
		paint(static_cast<shade>(DARK | GLOSSY), nullptr);
		paint(static_cast<shade>(7), nullptr);
		length({ 1, 2 }, "name");
		[&sizes] { sizes.clear(); }();
		close(open("/dev/null", O_WRONLY | O_CLOEXEC));
		munmap(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0),
		       4096);
		fail();
	} catch (const std::exception &) {
		return atoi("0");
	}
	return 1;
}
