// Samples itself on arm64, where the tests have no perf_event. A timer interrupts
// it inside qsort, and it prints what the kernel would: registers and stack.
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

static int taken;

static void snapshot(int signal, siginfo_t *info, void *context) {
	mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
	static char stack[8192];
	unsigned long size = (char *)environ - (char *)m->sp;
	for (unsigned long i = 0; i < size && i < sizeof stack; i++)
		stack[i] = ((char *)m->sp)[i];
	if (write(1, m->regs, 33 * 8) < 0 || write(1, stack, sizeof stack) < 0 || ++taken == 200)
		_exit(0);
}

static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }

__attribute__((noipa)) static void sort(void) {
	static int numbers[10000];
	for (int i = 0; i < 10000; i++)
		numbers[i] = rand() >> 1;
	qsort(numbers, 10000, sizeof *numbers, compare);
	__asm__ volatile("");
}

int main(void) {
	sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = snapshot, .sa_flags = SA_SIGINFO}, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
	for (;;)
		sort();
}
