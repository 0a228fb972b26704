// Two threads, inlined calls, page faults and a sleep.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))

static volatile unsigned long sink;

INLINED void inner(long n) {
	for (long i = 0; i < n; i++) sink += i;
}

INLINED void outer(long n) {
	inner(n);
	for (long i = 0; i < n; i++) sink ^= i;
}

CALLED void heavy(void) { outer(30000000); }

CALLED void touch(void) {
	volatile char *pages = malloc(1 << 20);
	for (int i = 0; i < 1 << 20; i += 4096) pages[i] = 1;
}

CALLED void *worker(void *unused) {
	pthread_setname_np(pthread_self(), "my worker 2");
	heavy();
	return unused;
}

int main(void) {
	pthread_t thread;
	pthread_create(&thread, 0, worker, 0);
	heavy();
	usleep(20000);
	touch();
	return pthread_join(thread, 0);
}
