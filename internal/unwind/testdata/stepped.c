// Passes once through frames of many shapes. A tracer follows it from the first signal on.
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define AFTER_CALL __asm__ volatile("" ::: "memory")

volatile int sink = 3;

KEEP int leaf(volatile char *p) { return *p + sink; }

KEEP int tail_calls(volatile char *p) { return leaf(p + 1); }

KEEP int grows(int n) {
	volatile char *room = alloca(64 * n);
	return tail_calls(room) + leaf(room);
}

KEEP int realigned(int n) {
	volatile char room[64] __attribute__((aligned(64)));
	return leaf(room) + grows(n);
}

KEEP int large(void) {
	volatile char room[3000];
	return leaf(room) + 1;
}

KEEP int switches(int n) {
	switch (n) {
	case 0: return large() + 1;
	case 1: return realigned(n) + 2;
	case 2: return grows(n) + 3;
	case 3: return getppid() + 4;
	case 4: return sink * 5;
	case 5: return switches(n - 5) + switches(n - 4);
	}
	return 0;
}

static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }

KEEP void sort(void) {
	int numbers[] = {3, 1, 4, 2};
	qsort(numbers, 4, sizeof *numbers, compare);
	sink += numbers[0];
}

KEEP void ask_time(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now); // For this clock the vdso calls the kernel.
	AFTER_CALL;
}

KEEP void handler(int signal) { sink += switches(4) + grows(1); }

KEEP void signalled(void) { raise(SIGUSR1); AFTER_CALL; }

KEEP __attribute__((noreturn)) void finish(void) { sink += switches(4); _exit(0); }

KEEP void start(void) { raise(SIGURG); AFTER_CALL; }

int main(void) {
	signal(SIGUSR1, handler);
	start();
	for (int i = 0; i < 6; i++)
		sink += switches(i) & 1;
	sort();
	ask_time();
	signalled();
	finish();
}
