// One of two units that share templates. It compiles in a fraction of program.cc's time.
#include <algorithm>
#include <map>
#include <vector>

int sorted(std::vector<int> &numbers);

namespace {
struct Counter {
	std::map<int, int> counts;
	void add(int n) { counts[n]++; }
};
}

int main(int argc, char **argv) {
	struct Local {
		__attribute__((noinline)) static bool odder(int a, int b) { return a % 2 > b % 2; }
	};
	std::vector<int> numbers;
	for (char *c = argv[0]; *c; c++)
		numbers.push_back(*c);
	std::stable_sort(numbers.begin(), numbers.end(), Local::odder);
	Counter counter;
	std::for_each(numbers.begin(), numbers.end(), [&](int n) { counter.add(n); });
	return sorted(numbers) + counter.counts.size();
}
