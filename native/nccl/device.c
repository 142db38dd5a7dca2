/* The table's devices, streams and memory, on the CUDA driver. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "../shim/dl.h"
#include "plugin.h"

enum { MOST_DEVICES = 256 };

static struct {
  CUDA_FUNCTIONS(DECLARE_POINTER)
  OPTIONAL_CUDA_FUNCTIONS(DECLARE_POINTER)
} cuda;

/*
 * Primary contexts, which cuDF, ND4J and JCuda use too. One is kept once it is retained: to release
 * the last reference would destroy it under NCCL's runtime, and the next job would pay to remake
 * it.
 */
static _Atomic(CUcontext) contexts[MOST_DEVICES];

static C_Status check(CUresult result) {
  if (result == K_CUDA_SUCCESS) return C_SUCCESS;
  const char *text = NULL;
  cuda.cuGetErrorString(result, &text);
  C_Status status = result == K_CUDA_ERROR_OUT_OF_MEMORY ? C_FAILED : C_INTERNAL_ERROR;
  return report(status, "CUDA error %u: %s", result, text ? text : "unknown");
}

/* For a query, C_FAILED says that the work is unfinished, so no error may give it. */
static C_Status check_query(CUresult result) {
  if (result == K_CUDA_ERROR_NOT_READY) return C_FAILED;
  return check(result) == C_SUCCESS ? C_SUCCESS : C_INTERNAL_ERROR;
}

#define TRY_CUDA(call) TRY(check(call))

static C_Status load_cuda(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return report(C_FAILED, "no CUDA driver is installed, so there is no GPU to use (%s)",
                  dlerror());
#define RESOLVE(result, name, ...)                        \
  if (!cuda.name && !(cuda.name = dlsym(library, #name))) \
    return report(C_FAILED,                               \
                  "the CUDA driver has no " #name "; one for CUDA 11.4 or later is needed");
  CUDA_FUNCTIONS(RESOLVE)
#define RESOLVE_IF_PRESENT(result, name, ...) cuda.name = dlsym(library, #name);
  OPTIONAL_CUDA_FUNCTIONS(RESOLVE_IF_PRESENT)
  return C_SUCCESS;
}

/* Ranks that share a process may come here together. */
static C_Status initialize(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  C_Status status = load_cuda();
  pthread_mutex_unlock(&lock);
  return status == C_SUCCESS ? check(cuda.cuInit(0)) : status;
}

static C_Status get_device_count(size_t *count) {
  int found;
  TRY_CUDA(cuda.cuDeviceGetCount(&found));
  *count = found < MOST_DEVICES ? found : MOST_DEVICES;
  return C_SUCCESS;
}

/* As nvidia-smi prints it. */
static C_Status get_device_uuid(const C_Device device, char *text, size_t size) {
  CUdevice handle;
  CUuuid uuid;
  TRY_CUDA(cuda.cuDeviceGet(&handle, device->id));
  TRY_CUDA(cuda.cuDeviceGetUuid_v2(&uuid, handle));
  char digits[64], *end = digits;
  for (int i = 0; i < 16; i++) {
    int starts_group = i == 4 || i == 6 || i == 8 || i == 10;
    end += sprintf(end, starts_group ? "-%02x" : "%02x", (unsigned char)uuid.bytes[i]);
  }
  snprintf(text, size, "GPU-%s", digits);
  return C_SUCCESS;
}

/* NCCL takes processes with different host names to be on different hosts. */
static C_Status get_device_conflict(const C_Device device, char *text, size_t size) {
  if (nccl_version >= FIRST_NCCL_FOR_MIG || !cuda.cuDeviceGetPCIBusId) return C_SUCCESS;
  CUdevice handle;
  char bus[32], host[HOST_NAME_MAX + 1] = "";
  TRY_CUDA(cuda.cuDeviceGet(&handle, device->id));
  TRY_CUDA(cuda.cuDeviceGetPCIBusId(bus, sizeof bus, handle));
  gethostname(host, sizeof host - 1);
  snprintf(text, size, "the GPU at %s on %s. " SHARED_GPU_RULE, bus, host);
  return C_SUCCESS;
}

C_Status describe_devices(char *text, size_t size) {
  int version, count;
  TRY_CUDA(cuda.cuDriverGetVersion(&version));
  TRY_CUDA(cuda.cuDeviceGetCount(&count));
  size_t used = snprintf(text, size, "driver for CUDA %d.%d", version / 1000, version % 1000 / 10);
  for (int index = 0; index < count && used < size; index++) {
    CUdevice handle;
    char name[256];
    TRY_CUDA(cuda.cuDeviceGet(&handle, index));
    TRY_CUDA(cuda.cuDeviceGetName(name, sizeof name, handle));
    used += snprintf(text + used, size - used, ", GPU %d: %s", index, name);
  }
  return C_SUCCESS;
}

static C_Status init_device(const C_Device device) {
  if (contexts[device->id]) return C_SUCCESS;
  CUdevice handle;
  CUcontext context;
  TRY_CUDA(cuda.cuDeviceGet(&handle, device->id));
  TRY_CUDA(cuda.cuDevicePrimaryCtxRetain(&context, handle));
  contexts[device->id] = context;
  return C_SUCCESS;
}

static C_Status set_device(const C_Device device) {
  return check(cuda.cuCtxSetCurrent(contexts[device->id]));
}

/* The rest work on the current device, which the caller has set. */
#define ON_CURRENT __attribute__((unused)) const C_Device device

/* Such a stream waits for the legacy default stream, where other libraries' kernels often run. */
static C_Status create_stream(ON_CURRENT, C_Stream *stream) {
  return check(cuda.cuStreamCreate((CUstream *)stream, K_CU_STREAM_DEFAULT));
}

static C_Status destroy_stream(ON_CURRENT, C_Stream stream) {
  return check(cuda.cuStreamDestroy_v2((CUstream)stream));
}

static C_Status query_stream(ON_CURRENT, C_Stream stream) {
  return check_query(cuda.cuStreamQuery((CUstream)stream));
}

static C_Status create_event(ON_CURRENT, C_Event *event) {
  return check(cuda.cuEventCreate((CUevent *)event, K_CU_EVENT_DISABLE_TIMING));
}

static C_Status destroy_event(ON_CURRENT, C_Event event) {
  return check(cuda.cuEventDestroy_v2((CUevent)event));
}

static C_Status record_event(ON_CURRENT, C_Stream stream, C_Event event) {
  return check(cuda.cuEventRecord((CUevent)event, (CUstream)stream));
}

static C_Status query_event(ON_CURRENT, C_Event event) {
  return check_query(cuda.cuEventQuery((CUevent)event));
}

static C_Status stream_wait_event(ON_CURRENT, C_Stream stream, C_Event event) {
  return check(cuda.cuStreamWaitEvent((CUstream)stream, (CUevent)event, 0));
}

static C_Status allocate(ON_CURRENT, void **ptr, size_t size) {
  CUdeviceptr address;
  TRY_CUDA(cuda.cuMemAlloc_v2(&address, size));
  *ptr = (void *)(uintptr_t)address;
  return C_SUCCESS;
}

static C_Status deallocate(ON_CURRENT, void *ptr, size_t size) {
  (void)size;
  return check(cuda.cuMemFree_v2((uintptr_t)ptr));
}

static C_Status allocate_pinned(ON_CURRENT, void **ptr, size_t size) {
  return check(cuda.cuMemHostAlloc(ptr, size, 0));
}

static C_Status deallocate_pinned(ON_CURRENT, void *ptr, size_t size) {
  (void)size;
  return check(cuda.cuMemFreeHost(ptr));
}

static C_Status copy_h2d(ON_CURRENT, C_Stream stream, void *dst, const void *src, size_t size) {
  return check(cuda.cuMemcpyHtoDAsync_v2((uintptr_t)dst, src, size, (CUstream)stream));
}

static C_Status copy_d2h(ON_CURRENT, C_Stream stream, void *dst, const void *src, size_t size) {
  return check(cuda.cuMemcpyDtoHAsync_v2(dst, (uintptr_t)src, size, (CUstream)stream));
}

static C_Status copy_d2d(ON_CURRENT, C_Stream stream, void *dst, const void *src, size_t size) {
  return check(cuda.cuMemcpyDtoDAsync_v2((uintptr_t)dst, (uintptr_t)src, size, (CUstream)stream));
}

void add_device(XcclInterface *table) {
  table->initialize = initialize;
  table->get_device_count = get_device_count;
  table->get_device_uuid = get_device_uuid;
  table->get_device_conflict = get_device_conflict;
  table->init_device = init_device;
  table->set_device = set_device;
  table->create_stream = create_stream;
  table->destroy_stream = destroy_stream;
  table->query_stream = query_stream;
  table->create_event = create_event;
  table->destroy_event = destroy_event;
  table->record_event = record_event;
  table->query_event = query_event;
  table->stream_wait_event = stream_wait_event;
  table->device_memory_allocate = allocate;
  table->device_memory_deallocate = deallocate;
  table->host_memory_allocate = allocate_pinned;
  table->host_memory_deallocate = deallocate_pinned;
  table->async_memory_copy_h2d = copy_h2d;
  table->async_memory_copy_d2h = copy_d2h;
  table->async_memory_copy_d2d = copy_d2d;
}
