// The other unit of count.cc's program.
#include <algorithm>
#include <map>
#include <vector>

int sorted(std::vector<int> &numbers) {
	std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a % 7 < b % 7; });
	std::stable_sort(numbers.begin(), numbers.end(), [](int a, int b) { return a / 3 > b / 3; });
	std::map<int, int> last;
	for (int n : numbers)
		last[n % 5] = n;
	numbers.push_back(last.size());
	return numbers[0];
}

// The linker drops this one, if it is told to collect garbage.
void unused(std::vector<long> &numbers) { std::stable_sort(numbers.begin(), numbers.end()); }
