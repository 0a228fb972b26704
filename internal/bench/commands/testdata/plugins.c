// For so many seconds, writes a new copy of a plugin, runs it and deletes it, again and again.
// Each copy has a build id of its own, in place of the one that the original was linked with.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef PLUGIN
void work(void) {
	for (volatile int i = 0; i < 1000000; i++) {}
}
#else
int main(int argc, char **argv) {
	static char image[1 << 20], path[4096];
	long size = read(open(argv[1], O_RDONLY), image, sizeof image);
	char *id = memmem(image, size, "\xab\xab\xab\xab\xab\xab\xab\xab", 8);
	time_t end = time(NULL) + atoi(argv[2]);
	for (int n = 0; time(NULL) < end; n++) {
		memcpy(id, &n, sizeof n);
		snprintf(path, sizeof path, "%s.%d", argv[1], n);
		int fd = open(path, O_CREAT | O_WRONLY, 0755);
		if (write(fd, image, size) != size || close(fd))
			return 1;
		void *plugin = dlopen(path, RTLD_NOW);
		((void (*)(void))dlsym(plugin, "work"))();
		dlclose(plugin);
		snprintf(path, sizeof path, "%s.%d", argv[1], n - 50);
		unlink(path);
		usleep(2000);
	}
	return 0;
}
#endif
