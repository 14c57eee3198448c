/* A stand-in for libamdhip64 that checks how it is called.
 *
 * It has two cards. Copies work, but wait in their stream until something waits for them; kernels do nothing.
 * A call that breaks a rule says so on standard error and fails. The variable MOCK_GPU, or mock_configure, takes
 * "FUNCTION STATUS" to make a function fail. With MOCK_GPU set, the trace goes to standard error at exit. */
#define _GNU_SOURCE
#include <elf.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CARDS = 2, OUT_OF_MEMORY = 2, NOT_READY = 600, BROKEN_RULE = 999, CARD_BYTES = 1 << 30 };
/* The host crashes if it follows a device address. */
#define DEVICE_BIT ((uintptr_t)1 << 62)

typedef enum { DEVICE, PINNED, MANAGED, STREAM, EVENT, MODULE, FUNCTION } Kind;
typedef struct Object Object;
typedef struct Work {
  struct Work *next;
  uintptr_t to, from;
  size_t to_pitch, from_pitch, width, rows;
  void (*call)(void *), *argument;
  Object *awaited;
  long awaited_steps;
} Work;
struct Object {
  Object *next;
  Kind kind;
  int card, is_timed;
  char *data;
  size_t bytes;
  Work *first, *last;
  long queued, done;
  Object *owner;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Object *objects;
static int initialised, failing_status;
static size_t used[CARDS];
static char failing[64], *trace_text;
static size_t trace_bytes;
static FILE *trace;
static __thread int card, in_callback;

static int broken(const char *function, const char *rule) {
  fprintf(stderr, "mock: %s: broken rule: %s\n", function, rule);
  return BROKEN_RULE;
}
static void unlock(int *unused) { (void)unused, pthread_mutex_unlock(&mutex); }
#define REQUIRE(rule) if (!(rule)) return broken(__func__, #rule)
#define ENTER \
  REQUIRE(initialised && !in_callback); \
  __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&mutex); \
  if (!strcmp(failing, __func__)) return failing_status

static Object *make(Kind kind) {
  Object *object = calloc(1, sizeof *object);
  *object = (Object){.next = objects, .kind = kind, .card = card};
  return objects = object;
}
static int exists(Object *wanted, Kind kind) {
  for (Object *object = objects; object; object = object->next)
    if (object == wanted) return object->kind == kind;
  return 0;
}
static int is_ours(Object *object, Kind kind) { return exists(object, kind) && object->card == card; }
/* The record stays, because a stream may still wait for a destroyed one. */
static int forget(Object *object) {
  Object **link = &objects;
  while (*link != object) link = &(*link)->next;
  *link = object->next;
  return 0;
}
static Object *block_of(Kind kind, uintptr_t address, size_t bytes) {
  if (kind == DEVICE) address ^= DEVICE_BIT;
  for (Object *it = objects; it; it = it->next)
    if (it->kind == kind && address >= (uintptr_t)it->data && address + bytes <= (uintptr_t)it->data + it->bytes)
      return it;
  return NULL;
}
static int is_reachable(uintptr_t address, size_t pitch, Work *work) {
  return !(address & DEVICE_BIT) || block_of(DEVICE, address, (work->rows - 1) * pitch + work->width);
}

static int run(Object *stream, long steps) {
  while (stream->done < steps) {
    Work *work = stream->first;
    if (work->awaited) REQUIRE(run(work->awaited, work->awaited_steps) == 0);
    if (work->call) in_callback = 1, work->call(work->argument), in_callback = 0;
    REQUIRE(is_reachable(work->to, work->to_pitch, work) && is_reachable(work->from, work->from_pitch, work));
    for (size_t row = 0; row < work->rows; row++) {
      char *to = (char *)(work->to & ~DEVICE_BIT) + row * work->to_pitch;
      if (work->from) memmove(to, (char *)(work->from & ~DEVICE_BIT) + row * work->from_pitch, work->width);
      else memset(to, 0, work->width);
    }
    stream->first = work->next, stream->done++;
    free(work);
  }
  return 0;
}
static int queue(Object *stream, Work work) {
  REQUIRE(is_ours(stream, STREAM));
  Work *copy = memcpy(malloc(sizeof work), &work, sizeof work);
  *(stream->first ? &stream->last->next : &stream->first) = copy;
  stream->last = copy, stream->queued++;
  return 0;
}
/* `direction` is 1 to the device, 2 to the host, 3 within devices. */
static int copy(int direction, Work work, Object *stream) {
  REQUIRE(work.width > 0 && work.rows > 0);
  REQUIRE(work.rows == 1 || (work.to_pitch >= work.width && work.from_pitch >= work.width));
  REQUIRE(!(work.to & DEVICE_BIT) == (direction == 2) && !(work.from & DEVICE_BIT) == (direction == 1));
  int is_pinned = block_of(PINNED, direction == 1 ? work.from : work.to, work.width) != NULL;
  fprintf(trace, "copy %d: %zu x %zu%s\n", direction, work.rows, work.width, is_pinned ? " pinned" : "");
  return queue(stream, work);
}
static int allocate(Kind kind, uintptr_t *address, size_t bytes) {
  REQUIRE(bytes > 0);
  if (kind == DEVICE && bytes > CARD_BYTES - used[card]) return OUT_OF_MEMORY;
  Object *block = make(kind);
  block->data = malloc(block->bytes = bytes);
  if (kind == DEVICE) used[card] += bytes, fprintf(trace, "allocate\n");
  *address = (uintptr_t)block->data | (kind == DEVICE ? DEVICE_BIT : 0);
  return 0;
}
static int release(Kind kind, uintptr_t address) {
  Object *block = block_of(kind, address, 1);
  REQUIRE(block && block->card == card && (uintptr_t)block->data == (address & ~DEVICE_BIT));
  if (kind == DEVICE) used[card] -= block->bytes;
  free(block->data);
  return forget(block);
}

void mock_configure(const char *setting) {
  if (sscanf(setting, "%63s %d", failing, &failing_status) != 2) failing[0] = 0;
}
const char *mock_trace(void) { return fflush(trace), trace_text; }
int mock_leaks(void) {
  int count = 0;
  for (Object *object = objects; object; object = object->next) count += object->kind != FUNCTION;
  return count;
}
__attribute__((constructor)) static void start(void) {
  trace = open_memstream(&trace_text, &trace_bytes);
  if (getenv("MOCK_GPU")) mock_configure(getenv("MOCK_GPU"));
}
__attribute__((destructor)) static void finish(void) {
  if (getenv("MOCK_GPU")) fprintf(stderr, "%sleaks: %d\n", mock_trace(), mock_leaks());
}

int hipInit(unsigned flags) { initialised = 1; ENTER; REQUIRE(flags == 0); return 0; }
int hipGetDeviceCount(int *count) { ENTER; *count = CARDS; return 0; }
int hipDeviceGet(int *device, int number) { ENTER; REQUIRE(number < CARDS); *device = number; return 0; }
int hipDeviceGetName(char *name, int size, int device) {
  ENTER; snprintf(name, size, "Mock card %d", device); return 0;
}
int hipDeviceTotalMem(size_t *bytes, int device) { ENTER; REQUIRE(device < CARDS); *bytes = CARD_BYTES; return 0; }
int hipDeviceSetLimit(int limit, size_t value) {
  ENTER; REQUIRE((limit == 0 || limit == 2) && value > 0);
  fprintf(trace, "limit on the %s\n", limit ? "heap" : "stack"); return 0;
}
int hipMemGetInfo(size_t *left, size_t *all) { ENTER; *left = (*all = CARD_BYTES) - used[card]; return 0; }
int hipMalloc(uintptr_t *address, size_t bytes) { ENTER; return allocate(DEVICE, address, bytes); }
int hipFree(uintptr_t address) { ENTER; return release(address & DEVICE_BIT ? DEVICE : MANAGED, address); }
int hipMallocManaged(uintptr_t *address, size_t bytes, unsigned flags) {
  ENTER; REQUIRE(flags == 1); fprintf(trace, "allocate managed\n"); return allocate(MANAGED, address, bytes);
}
int hipMemAdvise(uintptr_t address, size_t bytes, int advice, int device) {
  ENTER; REQUIRE(block_of(MANAGED, address, bytes) && advice == 100 && device == card);
  fprintf(trace, "coarse grain\n"); return 0;
}
int hipHostMalloc(uintptr_t *address, size_t bytes, unsigned flags) {
  ENTER; REQUIRE(flags == 0 || flags == 1u << 31); return allocate(PINNED, address, bytes);
}
int hipHostFree(uintptr_t address) { ENTER; return release(PINNED, address); }

#define CONTIGUOUS(direction) (uintptr_t to, uintptr_t from, size_t bytes, Object *stream) { \
    ENTER; return copy(direction, (Work){.to = to, .from = from, .width = bytes, .rows = 1}, stream); }
int hipMemcpyHtoDAsync CONTIGUOUS(1)
int hipMemcpyDtoHAsync CONTIGUOUS(2)
int hipMemcpyDtoDAsync CONTIGUOUS(3)
int hipMemsetD8Async(uintptr_t to, unsigned char value, size_t bytes, Object *stream) {
  ENTER; REQUIRE(value == 0 && to & DEVICE_BIT); return queue(stream, (Work){.to = to, .width = bytes, .rows = 1});
}
int hipLaunchHostFunc(Object *stream, void (*call)(void *), void *argument) {
  ENTER; return queue(stream, (Work){.call = call, .argument = argument});
}

int hipStreamCreateWithFlags(Object **stream, unsigned flags) { ENTER; REQUIRE(flags <= 1); *stream = make(STREAM); return 0; }
int hipStreamDestroy(Object *stream) { ENTER; REQUIRE(is_ours(stream, STREAM) && !stream->first); return forget(stream); }
int hipDeviceSynchronize(void) {
  ENTER;
  for (Object *it = objects; it; it = it->next) if (is_ours(it, STREAM)) REQUIRE(run(it, it->queued) == 0);
  return 0;
}
int hipStreamSynchronize(Object *stream) {
  if (!stream) return hipDeviceSynchronize();
  ENTER; REQUIRE(is_ours(stream, STREAM)); fprintf(trace, "synchronize\n"); return run(stream, stream->queued);
}
/* Each look finds the stream one step further. */
int hipStreamQuery(Object *stream) {
  ENTER; REQUIRE(is_ours(stream, STREAM));
  return !stream->first ? 0 : run(stream, stream->done + 1) ? BROKEN_RULE : NOT_READY;
}
int hipEventCreateWithFlags(Object **event, unsigned flags) { ENTER; REQUIRE(flags <= 3); (*event = make(EVENT))->is_timed = !(flags & 2); return 0; }
int hipEventDestroy(Object *event) { ENTER; REQUIRE(is_ours(event, EVENT)); return forget(event); }
int hipEventRecord(Object *event, Object *stream) {
  ENTER; REQUIRE(is_ours(event, EVENT) && is_ours(stream, STREAM));
  event->owner = stream, event->queued = stream->queued;
  return 0;
}
int hipEventElapsedTime(float *milliseconds, Object *start, Object *end) {
  ENTER; REQUIRE(is_ours(start, EVENT) && is_ours(end, EVENT) && start->is_timed && end->is_timed);
  *milliseconds = 1;
  return start->owner->done < start->queued || end->owner->done < end->queued ? NOT_READY : 0;
}
int hipStreamWaitEvent(Object *stream, Object *event, unsigned flags) {
  ENTER; REQUIRE(exists(event, EVENT) && event->owner && flags == 0);
  fprintf(trace, "await\n");
  return queue(stream, (Work){.awaited = event->owner, .awaited_steps = event->queued});
}

int hipModuleLoadDataEx(Object **module, char *image, unsigned count, int *options, void **values) {
  ENTER; REQUIRE(count == 0 && !strncmp(image, ELFMAG, SELFMAG));
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  fprintf(trace, "load a code object\n");
  *module = make(MODULE), (*module)->data = image, (*module)->bytes = header.e_shoff;
  return 0;
}
int hipModuleUnload(Object *module) { ENTER; REQUIRE(is_ours(module, MODULE)); return forget(module); }
int hipModuleGetFunction(Object **result, Object *module, const char *name) {
  ENTER; REQUIRE(is_ours(module, MODULE));
  Object *function = *result = make(FUNCTION);
  function->owner = module, function->data = strdup(name);
  char *descriptor;
  REQUIRE(asprintf(&descriptor, "%s.kd", name) > 0);
  REQUIRE(memmem(module->data, module->bytes, descriptor, strlen(descriptor)));
  return 0;
}
int hipModuleLaunchKernel(Object *function, unsigned gangs, unsigned gy, unsigned gz, unsigned lanes,
    unsigned workers, unsigned bz, unsigned shared, Object *stream, uint64_t **parameters, void **extra) {
  ENTER; REQUIRE(is_ours(function, FUNCTION) && is_ours(function->owner, MODULE));
  REQUIRE(gangs > 0 && gy == 1 && gz == 1 && bz == 1 && shared <= 48 << 10 && parameters && !extra);
  REQUIRE(lanes * workers > 0 && lanes * workers <= 1024);
  fprintf(trace, "launch %s on %d: %u x %u x %u\n", function->data, card, gangs, workers, lanes);
  return queue(stream, (Work){0});
}

int hipDriverGetVersion(int *version) { *version = 60241134; return 0; }
const char *hipGetErrorString(int status) { return status == BROKEN_RULE ? "broken rule" : "injected failure"; }
int hipSetDevice(int device) { ENTER; REQUIRE(device < CARDS); card = device; return 0; }
int hipGetDevice(int *device) { ENTER; *device = card; return 0; }
int hipGetDevicePropertiesR0600(char *properties, int device) {
  ENTER; REQUIRE(device < CARDS); memset(properties, 'x', 1472); strcpy(properties + 1160, "gfx942:sramecc+:xnack-"); return 0;
}
int hipDeviceGetAttribute(int *value, int which, int device) {
  ENTER; *value = which == 87 ? 64 : which == 63 ? 10 : which == 57 ? 2048 : which == 74 ? 48 << 10 : which == 65;
  REQUIRE(*value && device < CARDS); return 0;
}
int hipMemcpy2DAsync(uintptr_t to, size_t to_pitch, uintptr_t from, size_t from_pitch, size_t width, size_t rows,
    int direction, Object *stream) {
  ENTER; return copy(direction, (Work){NULL, to, from, to_pitch, from_pitch, width, .rows = rows}, stream);
}
