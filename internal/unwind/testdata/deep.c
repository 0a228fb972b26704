// Signals its tracer from a hundred calls down.
#include <signal.h>

__attribute__((noipa)) long down(long n) {
	long below = n ? down(n - 1) : raise(SIGURG);
	__asm__ volatile("" : "+r"(below));
	return below * n;
}

int main(void) { return down(100); }
