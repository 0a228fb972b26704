// Functions with frames of several shapes, and a large one for the linker to discard.
volatile int sink;

void unused(void) { __asm__ volatile(".fill 20000, 1, 0x90"); }

__attribute__((noipa)) int leaf(int n) { return n + sink; }

__attribute__((noipa)) int growing(int n) {
	volatile char room[n];
	return leaf(room[0]) + leaf(n);
}

int main(int argc, char **argv) { return growing(argc) + leaf(argc); }
