/*
 * Test double of libcuda: device and pinned memory. A device address lies in a range that faults
 * when touched and is never used again. Its bytes lie elsewhere, and only a hold reaches them.
 */
#include <sys/mman.h>

#include "driver.h"

static const size_t ARENA_BYTES = 64ull << 30, TILE_BYTES = 4 << 20;
/* The garbage is huge in every floating-point type, so no tolerance hides it. */
enum { GARBAGE = 0x7b, ALIGNMENT = 4096 };

typedef struct Allocation {
  struct Allocation *next;
  Kind kind, counted_as;
  CUcontext context;
  CUdeviceptr address;
  size_t bytes;
  char *data;
  _Atomic int holds;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;

static char *reserve(size_t bytes) {
  char *range = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return range == MAP_FAILED ? NULL : range;
}

/* A gap follows each allocation, so an address just beyond one is in no other. */
static CUdeviceptr next_address(size_t bytes) {
  static char *next;
  static size_t left;
  size_t taken = (bytes / ALIGNMENT + 2) * ALIGNMENT;
  if (taken > left) left = (next = reserve(ARENA_BYTES)) ? ARENA_BYTES : 0;
  if (taken > left) return 0;
  left -= taken, next += taken;
  return (uintptr_t)(next - taken);
}

static int garbage_file(void) {
  static int file = -1;
  if (file >= 0) return file;
  char *tile = memset(double_calloc(TILE_BYTES), GARBAGE, TILE_BYTES);
  file = memfd_create("xccl-double-garbage", MFD_CLOEXEC);
  if (file >= 0 && write(file, tile, TILE_BYTES) != (ssize_t)TILE_BYTES) close(file), file = -1;
  free(tile);
  return file;
}

/* Private views of one file of garbage, so that a page costs nothing until it is written. */
static char *map_garbage(size_t bytes) {
  char *data = reserve(bytes);
  for (size_t done = 0; data && done < bytes; done += TILE_BYTES) {
    size_t tile = bytes - done < TILE_BYTES ? bytes - done : TILE_BYTES;
    if (mmap(data + done, tile, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
             garbage_file(), 0) == MAP_FAILED) {
      munmap(data, bytes);
      return NULL;
    }
  }
  return data;
}

static size_t room_for(Kind kind) {
  size_t room = DEVICE_BYTES;
  for (Allocation *each = allocations; each; each = each->next)
    if (each->kind == kind && each->context == double_context()) room -= each->bytes;
  return room;
}

static CUresult allocate(const char *call, Kind kind, size_t bytes, CUdeviceptr *address) {
  TRY(double_need_context(call));
  if (!bytes) return double_violation(call, "the size is 0");
  LOCK(&lock);
  if (bytes > room_for(kind)) return CUDA_ERROR_OUT_OF_MEMORY;
  CUdeviceptr device = next_address(bytes);
  char *data = device ? map_garbage(bytes) : NULL;
  if (!data) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = kind == MEMORY ? device : (uintptr_t)data;
  Allocation *made = double_calloc(sizeof *made);
  Kind counted_as = double_in_library_call() ? LIBRARY : kind;
  *made = (Allocation){allocations, kind, counted_as, double_context(), *address, bytes, data, 0};
  allocations = made;
  double_count_live(counted_as, 1);
  return CUDA_SUCCESS;
}

static Allocation **link_to(Kind kind, CUdeviceptr address) {
  Allocation **link = &allocations;
  while (*link && ((*link)->kind != kind || address - (*link)->address >= (*link)->bytes))
    link = &(*link)->next;
  return link;
}

static CUresult check_found(const char *call, Kind kind, CUdeviceptr address, Allocation *found) {
  if (!found) return double_violation(call, "%#llx is not in live %s", address, KIND_NAMES[kind]);
  return double_check_owner(call, kind, found->context);
}

/* Takes an allocation out of the list, so that no new work can use it. */
static CUresult unlist(const char *call, Kind kind, CUdeviceptr address, Allocation **found) {
  LOCK(&lock);
  Allocation **link = link_to(kind, address);
  TRY(check_found(call, kind, address, *found = *link));
  if (address != (*found)->address)
    return double_violation(call, "%#llx does not start its allocation", address);
  if ((*found)->holds && !double_in_library_call())
    return double_violation(call, "queued work still uses the %s at %#llx", KIND_NAMES[kind],
                            address);
  *link = (*found)->next;
  return CUDA_SUCCESS;
}

/* As in CUDA, this waits for all of the device's work. */
static CUresult deallocate(const char *call, Kind kind, CUdeviceptr address) {
  Allocation *found;
  TRY(unlist(call, kind, address, &found));
  double_synchronize(found->context);
  munmap(found->data, found->bytes);
  double_count_live(found->counted_as, -1);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  return allocate(__func__, MEMORY, bytes, address);
}

CUresult cuMemFree_v2(CUdeviceptr address) { return deallocate(__func__, MEMORY, address); }

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  if (flags) return double_violation(__func__, "the double knows no flags");
  CUdeviceptr address = 0;
  TRY(allocate(__func__, PINNED, bytes, &address));
  *pointer = (void *)(uintptr_t)address;
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *pointer) { return deallocate(__func__, PINNED, (uintptr_t)pointer); }

CUresult double_hold(const char *call, Kind kind, CUdeviceptr address, size_t bytes, Hold *hold) {
  LOCK(&lock);
  Allocation *found = *link_to(kind, address);
  TRY(check_found(call, kind, address, found));
  size_t offset = address - found->address;
  if (bytes > found->bytes - offset)
    return double_violation(call, "%zu bytes at offset %zu overrun %zu bytes of %s", bytes, offset,
                            found->bytes, KIND_NAMES[kind]);
  found->holds++;
  *hold = (Hold){found, found->data + offset};
  return CUDA_SUCCESS;
}

void double_release(Hold *hold) {
  if (hold->allocation) hold->allocation->holds--;
  *hold = (Hold){0};
}

bool double_find_range(Kind kind, CUdeviceptr address, CUdeviceptr *start, size_t *bytes) {
  LOCK(&lock);
  Allocation *found = *link_to(kind, address);
  if (found && start) *start = found->address;
  if (found && bytes) *bytes = found->bytes;
  return found;
}

bool double_is_device_memory(CUdeviceptr address) {
  return double_find_range(MEMORY, address, NULL, NULL);
}
