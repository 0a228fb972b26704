// Each function has a branch that a run without arguments never takes, which
// BOLT moves to a cold part. With an argument, that is where the time goes.
#include <stdio.h>

volatile long sink;

static inline __attribute__((always_inline)) void rare_work(int n) {
	for (int i = 0; i < n; i++)
		sink ^= i;
}

static __attribute__((noipa)) void work(int rare, int n) {
	if (__builtin_expect(rare, 1)) {
		rare_work(n);
		printf("%ld\n", sink);
	}
	for (int i = 0; i < n; i++)
		sink += i & 1 ? i : 3;
}

int main(int argc, char **argv) {
	for (int round = 0; round < (argc > 1 ? 60 : 20); round++)
		work(argc > 1, 5000000);
	return 0;
}
