/* Opens two plugins, each of which calls which() twice, in a library of its own. */
#include <dlfcn.h>

int which(void);
int plugin(void);

#if defined(LIBRARY)
int which(void)
{
	return 0;
}
#elif defined(PLUGIN)
int plugin(void)
{
	return which() + which();
}
#else
int main(void)
{
	int (*first)(void) = (int (*)(void))dlsym(dlopen("./first.so", RTLD_LAZY), "plugin");
	int (*second)(void) = (int (*)(void))dlsym(dlopen("./second.so", RTLD_LAZY), "plugin");

	return first() + second();
}
#endif
