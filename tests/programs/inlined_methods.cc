/* inlined_methods MILLISECONDS: works in an inlined method, a template and a lambda. */
#include <cstdlib>

#include "inlining.h"

#define ALWAYS __attribute__((always_inline))

namespace shop
{
struct Cart {
	unsigned rounds;

	ALWAYS void price() const
	{
		WORK(rounds);
		mix(rounds);
	}
};

namespace
{
template <typename Function> ALWAYS inline void twice(Function function)
{
	WORK(200000);
	function();
	function();
}
} // namespace

REAL void pay(const Cart &cart)
{
	cart.price();
	twice([&]() ALWAYS { WORK(cart.rounds); });
}
} // namespace shop

int main(int argc, char **argv)
{
	do
		shop::pay({ 400000U + argc });
	while (!has_run_for(strtol(argv[1], nullptr, 10)));
}
