/* The library of shop.c. */
int store(int value);

static int checksum(int value)
{
	return value ^ 21;
}

int store(int value)
{
	return checksum(value) + 1;
}
