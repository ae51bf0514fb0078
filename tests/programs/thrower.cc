/* A library that throws through the frames of the C program that calls it. */
extern "C" void throw_up()
{
	throw 7;
}

extern "C" int catch_around(void (*callback)())
{
	try {
		callback();
	} catch (int thrown) {
		return thrown;
	}
	return 0;
}
