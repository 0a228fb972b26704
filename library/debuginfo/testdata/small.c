#include <stdio.h>
#include <string.h>

static inline __attribute__((always_inline)) int inlined(int n) { return n / 7; }

static __attribute__((noipa)) int hidden(int n) { return inlined(n) + VERSION; }

int exported(const char *text) { return hidden(strlen(text)); }

// A function without a size, followed by one that has no symbol at all.
__asm__(".text\n.globl unsized\n.type unsized, @function\nunsized: .cfi_startproc\nnop\nnop\n.cfi_endproc\n"
        ".cfi_startproc\nnop\nnop\n.cfi_endproc\n");

int main(int argc, char **argv) { return puts(argv[0]) + exported(argv[0]); }
