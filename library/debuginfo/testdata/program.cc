// Instantiates a good deal of the standard library, inlined many levels deep.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <regex>

namespace {
struct Counter {
	std::map<std::string, int> counts;
	void add(const std::string &word) { counts[word]++; }
};
}

int main(int argc, char **argv) {
	struct Local {
		__attribute__((noinline)) static bool shorter(const std::string &a, const std::string &b) { return a.size() < b.size(); }
	};
	std::vector<std::string> words(argv, argv + argc);
	std::stable_sort(words.begin(), words.end(), Local::shorter);
	Counter counter;
	std::regex pattern(argv[0]);
	std::function<void(const std::string &)> visit = [&](const std::string &word) {
		if (std::regex_search(word, pattern))
			counter.add(word);
	};
	std::for_each(words.begin(), words.end(), visit);
	std::cout << counter.counts.size() << '\n';
}
