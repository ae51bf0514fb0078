/* Virtual calls that pass through each kind of thunk. With -DINLINE, a thunk may hold a copy. */
#include "effects.h"

#ifdef INLINE
#define METHOD
#else
#define METHOD KEEP
#endif

LEAF(beneath)

struct Padding {
	virtual void pad()
	{
	}
	long sum = 0;
};

struct Second {
	virtual long plain(int amount) = 0;
	virtual Second *covariant() = 0;
};

struct Shared {
	virtual long shared(int amount) = 0;
	long member = 0;
};

struct Both : Padding, Second, virtual Shared {
	long plain(int amount) override;
	Both *covariant() override;
	long shared(int amount) override;
};

METHOD long Both::plain(int amount)
{
	beneath();
	return sum += amount;
}

METHOD Both *Both::covariant()
{
	sum++;
	return this;
}

METHOD long Both::shared(int amount)
{
	return sum -= amount;
}

int main()
{
	Both both;
	Both *volatile whole = &both;
	Second *volatile second = &both;
	Shared *volatile shared = &both;

	for (int i = 0; i < 50; i++) {
		second->plain(i);
		second->covariant();
		shared->shared(i);
	}
	whole->plain(0);
	return 0;
}
