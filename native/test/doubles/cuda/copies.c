/* Test double of libcuda: copies and fills, which happen only when their stream reaches them. */
#include "driver.h"

typedef struct {
  /* MEMORY, PINNED, or one of those below. */
  int kind;
  CUdeviceptr address;
} Place;

/*
 * PAGEABLE is any host memory, and STAGED is host memory that is read during the call. For FILL,
 * the address is the byte to repeat.
 */
enum { PAGEABLE = KINDS, STAGED, FILL };

typedef struct {
  Hold to, from;
  size_t bytes;
  unsigned char fill;
  char staged[];
} Copy;

static void discard(Copy *copy) {
  double_release(&copy->to);
  double_release(&copy->from);
  free(copy);
}

static void run(void *argument) {
  Copy *copy = argument;
  if (copy->from.data)
    memcpy(copy->to.data, copy->from.data, copy->bytes);
  else
    memset(copy->to.data, copy->fill, copy->bytes);
  discard(copy);
}

static CUresult reach(const char *call, Place place, size_t bytes, Hold *hold) {
  if (place.kind == FILL) return CUDA_SUCCESS;
  if (place.kind < KINDS) return double_hold(call, place.kind, place.address, bytes, hold);
  if (!place.address || double_is_device_memory(place.address))
    return double_violation(call, "%#llx is not host memory", place.address);
  hold->data = (char *)(uintptr_t)place.address;
  return CUDA_SUCCESS;
}

static CUresult queue(const char *call, Place to, Place from, size_t bytes, CUstream stream) {
  if (!bytes) return double_check_stream(call, stream);
  Copy *copy = double_calloc(sizeof *copy + (from.kind == STAGED ? bytes : 0));
  *copy = (Copy){.bytes = bytes, .fill = from.address};
  CUresult result = reach(call, to, bytes, &copy->to);
  if (!result) result = reach(call, from, bytes, &copy->from);
  if (!result && from.kind == STAGED)
    copy->from.data = memcpy(copy->staged, copy->from.data, bytes);
  if (!result && to.kind == from.kind && overlap(to.address, bytes, from.address, bytes))
    result = double_violation(call, "the source and the destination overlap");
  if (!result) result = double_enqueue(call, stream, run, copy);
  if (result) discard(copy);
  return result;
}

static Place place_of(const void *address, int if_on_host) {
  return (Place){double_is_device_memory((uintptr_t)address) ? MEMORY : if_on_host,
                 (uintptr_t)address};
}

CUresult double_copy(const char *call, void *to, const void *from, size_t bytes, CUstream stream) {
  Place target = place_of(to, PAGEABLE);
  TRY(queue(call, target, place_of(from, STAGED), bytes, stream));
  return target.kind == PAGEABLE ? cuStreamSynchronize(stream) : CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return queue(__func__, (Place){MEMORY, to}, (Place){PINNED, (uintptr_t)from}, bytes, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return queue(__func__, (Place){PINNED, (uintptr_t)to}, (Place){MEMORY, from}, bytes, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return queue(__func__, (Place){MEMORY, to}, (Place){MEMORY, from}, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return queue(__func__, (Place){MEMORY, to}, (Place){FILL, value}, bytes, stream);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
  TRY(queue(__func__, (Place){MEMORY, to}, (Place){PAGEABLE, (uintptr_t)from}, bytes, NULL));
  return cuStreamSynchronize(NULL);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
  TRY(queue(__func__, (Place){PAGEABLE, (uintptr_t)to}, (Place){MEMORY, from}, bytes, NULL));
  return cuStreamSynchronize(NULL);
}
