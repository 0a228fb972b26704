// Spends its time in the vdso, beneath libc's qsort.
#include <stdlib.h>
#include <time.h>

static int compare(const void *a, const void *b) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return *(const int *)a - *(const int *)b;
}

__attribute__((noinline)) int sort(void) {
	int numbers[1000];
	for (int i = 0; i < 1000; i++) numbers[i] = rand() % 1000;
	qsort(numbers, 1000, sizeof *numbers, compare);
	return numbers[0];
}

int main(void) {
	while (clock() < CLOCKS_PER_SEC / 2) sort();
	return 0;
}
