// Spends CPU time and memory in functions whose names are mangled.
#include <cstdlib>

namespace shapes {
volatile long sink;
void *volatile kept;

template <class T> struct Grid {
	__attribute__((noinline)) void fill(T n) {
		for (T i = 0; i < n; i++) sink = sink + i;
		kept = malloc(3 << 20);
		sink = 0;
	}
};

__attribute__((noinline)) void draw(int times) {
	Grid<long> grid;
	while (times--) grid.fill(100000000);
	for (long i = 0; i < 200000000; i++) sink = sink + i;
	kept = malloc(1 << 20);
	sink = 0;
}
}

int main() {
	shapes::draw(2);
	return shapes::sink;
}
