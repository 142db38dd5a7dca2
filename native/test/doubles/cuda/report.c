/* Test double of libcuda: the files in XCCL_DOUBLE_DIR through which tests see misuse and leaks. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

#include "driver.h"

const char *const KIND_NAMES[KINDS] = {
    [MEMORY] = "device memory", [PINNED] = "pinned memory", [STREAM] = "stream",
    [EVENT] = "event",          [COMM] = "communicator",    [MODULE] = "module",
};

static bool locate(char path[PATH_MAX], const char *name) {
  const char *folder = getenv("XCCL_DOUBLE_DIR");
  return folder && *folder && snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

FILE *double_open(const char *name, const char *mode) {
  char path[PATH_MAX];
  return locate(path, name) ? fopen(path, mode) : NULL;
}

char *double_last_error(void) {
  static _Thread_local char text[TEXT_BYTES];
  return text;
}

CUresult double_violation(const char *call, const char *format, ...) {
  char *text = double_last_error();
  int used = snprintf(text, TEXT_BYTES, "%s: ", call);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text + used, TEXT_BYTES - used, format, arguments);
  va_end(arguments);
  fprintf(stderr, "Violation in a test double: %s\n", text);
  /* The line goes out in one write, so those of several processes do not mix. */
  FILE *file = double_open("violations", "ae");
  if (file) {
    fprintf(file, "%s (process %d)\n", text, getpid());
    fclose(file);
  }
  return CUDA_ERROR_INVALID_VALUE;
}

void double_count_live(Kind kind, int change) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static int live[KINDS];
  LOCK(&lock);
  live[kind] += change;
  /* The draft's name must not match live.*, which readers list. */
  char name[32], draft[PATH_MAX], path[PATH_MAX];
  snprintf(name, sizeof name, ".live.%d", getpid());
  FILE *file = locate(draft, name) && locate(path, name + 1) ? fopen(draft, "we") : NULL;
  if (!file) return;
  fprintf(file, "memory=%d pinned=%d streams=%d events=%d comms=%d library=%d\n", live[MEMORY],
          live[PINNED], live[STREAM], live[EVENT], live[COMM], live[LIBRARY]);
  fclose(file);
  /* ext4 flushes a file that is renamed over another, which would slow every change. */
  if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE)) rename(draft, path);
  unlink(draft);
}

__attribute__((constructor)) static void report_nothing_live(void) { double_count_live(MEMORY, 0); }

static _Noreturn void run_out_of(const char *what) {
  double_violation("test double", "the host has run out of %s", what);
  abort();
}

void *double_calloc(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) run_out_of("memory");
  return memory;
}

pthread_t double_start_thread(void *(*run)(void *), void *argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, run, argument)) run_out_of("threads");
  pthread_setname_np(thread, "test-double"); /* or it would be counted as its creator's */
  return thread;
}
