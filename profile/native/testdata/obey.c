// Prints the address of main, and then obeys lines on its input:
//   load PATH   unloads the last plugin, loads one, and prints the address of its first function
//   exec PATH   runs another program
//   jit NAME    prints an address of anonymous code, which it lists in its perf map
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
	void *plugin = NULL, *address = main;
	char verb[8], argument[4096];
	while (printf("%p\n", address), fflush(stdout), scanf("%7s %4095s", verb, argument) == 2) {
		if (*verb == 'e') execl(argument, argument, NULL);
		if (*verb == 'l') {
			if (plugin) dlclose(plugin);
			plugin = dlopen(argument, RTLD_NOW);
			address = *(void **)dlsym(plugin, "first");
		} else {
			char path[32];
			sprintf(path, "/tmp/perf-%d.map", getpid());
			FILE *map = fopen(path, "w");
			address = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			fprintf(map, "%p 10 %s\n", address, argument);
			fclose(map);
		}
	}
}
