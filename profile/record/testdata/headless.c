// Ends its main thread. Another then answers, and for each byte on standard input touches 32 MiB and answers again.
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 32 << 20, PAGE = 4096 };

__attribute__((noipa)) void grow(volatile char *memory) {
	for (int i = 0; i < SIZE; i += PAGE)
		memory[i] = 1;
}

void *serve(void *main_thread) {
	pthread_join((pthread_t)main_thread, NULL);
	for (char byte = 0; write(1, &byte, 1) == 1 && read(0, &byte, 1) == 1;) {
		char *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		madvise(memory, SIZE, MADV_NOHUGEPAGE);
		grow(memory);
	}
	exit(0);
}

int main(void) {
	pthread_t thread;
	pthread_create(&thread, NULL, serve, (void *)pthread_self());
	pthread_exit(NULL);
}
