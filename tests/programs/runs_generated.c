/* Calls code that no file holds: a return instruction of its own making, and the vDSO. */
#include <stddef.h>
#include <sys/mman.h>
#include <sys/time.h>

#define X86_RET 0xc3

int main(void)
{
	unsigned char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timeval now;

	*code = X86_RET;
	((void (*)(void))code)();
	return gettimeofday(&now, NULL) != 0;
}
