// The seed of the fuzz targets: inlined calls, and code in several ranges.
volatile int total;

static inline int inner(int n) {
	if (__builtin_expect(n == 7, 0))
		__builtin_trap();
	return total += n;
}

static inline int outer(int n) { return inner(n) + inner(total); }

int main(int argc, char **argv) { return outer(argc); }
