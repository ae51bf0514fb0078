/* Without float registers, the double takes r0 and r1. */
int after_double(double ratio, int number)
{
	return number + (ratio > 0);
}
