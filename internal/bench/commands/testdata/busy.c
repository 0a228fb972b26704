// Does what the Go program beside it does, and is built without frame pointers.
// Its frames are large, so that the stack fills most of the 32 KiB that are copied.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long long now(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

__attribute__((noipa)) static void descend(int depth) {
	volatile char frame[800];
	for (int i = 0; depth == 0 && i < 1000000; i++)
		frame[0] = i;
	if (depth > 0)
		descend(depth - 1);
	frame[1] = frame[0];
}

int main(int argc, char **argv) {
	while (now(CLOCK_PROCESS_CPUTIME_ID) < atoi(argv[1]) * 1000000LL)
		descend(28);
	printf("%lld %lld\n", now(CLOCK_PROCESS_CPUTIME_ID), now(CLOCK_REALTIME));
	return 0;
}
