/* What the files of the libcuda test double share, with each other and with the libnccl double. */
#ifndef XCCL_DOUBLE_DRIVER_H
#define XCCL_DOUBLE_DRIVER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Holds the mutex to the end of the block. */
#define LOCK(mutex)                                                  \
  __attribute__((cleanup(unlock), unused)) pthread_mutex_t *locked = \
      (pthread_mutex_lock(mutex), mutex)

static inline void unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

#define UNUSED __attribute__((unused))

/* Returns any error of either library, since both call success 0. */
#define TRY(call)                 \
  do {                            \
    __auto_type failure = (call); \
    if (failure) return failure;  \
  } while (0)

#pragma GCC visibility push(default)
#include <cuda.h>

/* A parameter named `call` is the API function to blame for a violation. */

/* report.c */

/* Whatever NCCL makes for itself is counted as LIBRARY, so that tests can tell it from ours. */
typedef enum { MEMORY, PINNED, STREAM, EVENT, COMM, MODULE, LIBRARY, KINDS } Kind;

/* Reports misuse, and returns CUDA_ERROR_INVALID_VALUE. */
__attribute__((format(printf, 2, 3))) CUresult double_violation(const char *call,
                                                                const char *format, ...);
/* This thread's last violation or NCCL error, in TEXT_BYTES bytes. */
char *double_last_error(void);
enum { TEXT_BYTES = 512 };
void double_count_live(Kind kind, int change);
/* Opens a file of XCCL_DOUBLE_DIR, or gives NULL. */
FILE *double_open(const char *name, const char *mode);
/* Zeroed host memory for the doubles' own use. They end the process if they lack it, or a thread.
 */
void *double_calloc(size_t bytes);
pthread_t double_start_thread(void *(*run)(void *), void *argument);

/* devices.c */

enum { MOST_DEVICES = 32, COMPUTE_CAPABILITY = 8, FIRST_BUS = 0xd0 };
#define BUS_ID_FORMAT "0000:%02x:00.0"

struct CUctx_st {
  int physical;
  _Atomic bool retained;
};

/* NULL if this thread has none. */
CUcontext double_context(void);
CUresult double_need_context(const char *call);
CUresult double_check_owner(const char *call, Kind kind, CUcontext owner);

/* handles.c */

/* The first member of a stream, event, communicator or module. */
typedef struct Handle {
  struct Handle *next;
  Kind kind, counted_as;
  CUcontext context;
} Handle;

/* A zeroed object in the current context. It is never freed, so a stale handle stays stale. */
void *double_new_handle(Kind kind, size_t bytes);
CUresult double_check_live(const char *call, Kind kind, const void *handle);
/* Live, and of the current context. */
CUresult double_check_handle(const char *call, Kind kind, const void *handle);
void double_retire(void *handle);

/* memory.c */

#define DEVICE_BYTES (8ull << 30)

/* A checked range. Its allocation cannot be freed, so `data` is still good when the work runs. */
typedef struct {
  struct Allocation *allocation;
  char *data;
} Hold;

CUresult double_hold(const char *call, Kind kind, CUdeviceptr address, size_t bytes, Hold *hold);
/* A zeroed hold is ignored. */
void double_release(Hold *hold);
bool double_is_device_memory(CUdeviceptr address);
/* Gives the start and size of the allocation around an address, if there is one. */
bool double_find_range(Kind kind, CUdeviceptr address, CUdeviceptr *start, size_t *bytes);

static inline bool overlap(CUdeviceptr a, size_t a_bytes, CUdeviceptr b, size_t b_bytes) {
  return a < b + b_bytes && b < a + a_bytes;
}

/* streams.c */

CUresult double_check_stream(const char *call, CUstream stream);
/* Has the stream's thread call `run` later, unless this fails. */
CUresult double_enqueue(const char *call, CUstream stream, void (*run)(void *), void *argument);
/* Waits for all that is queued in a context. */
void double_synchronize(CUcontext context);

/* copies.c */

/* A copy between any two kinds of memory, which are told by their addresses. */
CUresult double_copy(const char *call, void *to, const void *from, size_t bytes, CUstream stream);

/* runtime.c */

/* Queues what one of NCCL's kernels would do. `arguments` may be NULL. */
typedef CUresult KernelLauncher(CUstream stream, const void *arguments);

void double_set_launcher(KernelLauncher *launcher);
/* Whether this thread is in a call from NCCL, which CUDA lets use any device's objects. */
bool double_in_library_call(void);

#pragma GCC visibility pop

/*
 * Marks the rest of the block as a call from NCCL. As in the CUDA runtime, a thread with no current
 * device gets the first.
 */
#define LIBRARY_CALL \
  __attribute__((cleanup(leave_library_call), unused)) bool was_inside = enter_library_call()

bool enter_library_call(void);
void leave_library_call(const bool *was_inside);

/* A function that the real libraries export, and that cuda.h does not declare. */
#define EXPORT __attribute__((visibility("default")))

/* Defines such a function that only succeeds. The ABI lets it ignore its arguments. */
#define SUCCEEDS(name) \
  EXPORT int name(void) { return 0; }

extern const char *const KIND_NAMES[KINDS];

/* Visible or not. */
int installed_devices(void);

#endif
