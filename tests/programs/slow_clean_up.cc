/* An exception leaves `thrower`, and then a destructor sleeps before anything catches it. */
#include <mutex>
#include <unistd.h>

#include "effects.h"

struct Sleeper {
	~Sleeper()
	{
		usleep(400000);
	}
};

KEEP void thrower()
{
	throw 1;
}

KEEP void between()
{
	thrower();
	EFFECT();
}

KEEP void guarded()
{
	Sleeper sleeper;

	between();
}

KEEP void prepare()
{
	EFFECT();
}

int main()
{
	static std::once_flag flag;

	std::call_once(flag, prepare);
	try {
		guarded();
	} catch (int) {
		return 0;
	}
	return 1;
}
