// What Debian's build of LLVM takes from a glibc after 2.28.

#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

// Zero is always safe.
char __libc_single_threaded = 0;

uint32_t arc4random(void) {
  uint32_t number;
  if (getentropy(&number, sizeof number) != 0) abort();
  return number;
}

// Only LLVM's timing reports read it, and they leave out a memory use of zero.
struct mallinfo2 {
  size_t counts[10];
};

struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }
