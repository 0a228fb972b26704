// For each letter on standard input, causes 1000 page faults in the function of that name, and then answers.
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 1000, PAGE = 4096 };
static volatile char *memory;

#define TOUCH(name) \
	__attribute__((noipa)) void name(void) { \
		for (int i = 0; i < PAGES; i++) \
			memory[i * PAGE] = 1; \
	}

TOUCH(a)
TOUCH(b)
TOUCH(c)

int main(void) {
	for (char letter; read(0, &letter, 1) == 1; write(1, &letter, 1)) {
		memory = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		madvise((void *)memory, PAGES * PAGE, MADV_NOHUGEPAGE);
		letter == 'a' ? a() : letter == 'b' ? b() : c();
		munmap((void *)memory, PAGES * PAGE);
	}
	return 0;
}
