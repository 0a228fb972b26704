#include <stdio.h>

extern char __ehdr_start;

int main(void) {
	printf("%p\n", (void *)&__ehdr_start);
	FILE *maps = fopen("/proc/self/maps", "r");
	for (int c; (c = getc(maps)) != EOF;)
		putchar(c);
	return 0;
}
