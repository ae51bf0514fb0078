/* The C++ library allocates with this program's operator new, and the C library does not. */
#include <cstdlib>
#include <cstring>
#include <stdexcept>

void *operator new(size_t size)
{
	return malloc(size);
}

void operator delete(void *memory) noexcept
{
	free(memory);
}

void operator delete(void *memory, size_t) noexcept
{
	free(memory);
}

int main()
{
	const std::runtime_error error("text");

	free(strdup(error.what()));
	return 0;
}
