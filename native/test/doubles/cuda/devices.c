/* Test double of libcuda: fake devices, their primary contexts, and each thread's current one. */
#include "driver.h"

static struct CUctx_st contexts[MOST_DEVICES];
static int visible;
static CUresult init_result;
static _Atomic bool initialized;
static _Thread_local CUcontext current;

/* The device that an index, or the start of exactly one UUID, names. Otherwise -1. */
static int physical_named(const char *name, size_t length, int installed) {
  char *end;
  long index = strtol(name, &end, 10);
  if (end != name) return index >= 0 && index < installed ? index : -1;
  int found = -1, matches = 0;
  for (int physical = 0; physical < installed && length > strlen("GPU-"); physical++) {
    char uuid[64];
    snprintf(uuid, sizeof uuid, "GPU-00000000-0000-0000-0000-0000000000%02x", physical);
    if (!strncasecmp(name, uuid, length)) found = physical, matches++;
  }
  return matches == 1 ? found : -1;
}

/* An entry that names no device ends the list, and a repeated one spoils it. */
static CUresult choose_devices(const char *names, int installed) {
  while (!names && visible < installed) contexts[visible].physical = visible, visible++;
  while (names && *names) {
    size_t length = strcspn(names, ",");
    int physical = physical_named(names, length, installed);
    if (physical < 0) break;
    for (int i = 0; i < visible; i++)
      if (contexts[i].physical == physical) return CUDA_ERROR_INVALID_DEVICE;
    contexts[visible++].physical = physical;
    names += length + (names[length] == ',');
  }
  return visible ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

int installed_devices(void) {
  const char *count = getenv("XCCL_DOUBLE_DEVICES");
  int installed = count && *count ? atoi(count) : 4;
  return installed < MOST_DEVICES ? installed : MOST_DEVICES;
}

static void find_devices(void) {
  init_result = choose_devices(getenv("CUDA_VISIBLE_DEVICES"), installed_devices());
  initialized = init_result == CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (flags) return double_violation(__func__, "the flags must be 0");
  pthread_once(&once, find_devices);
  return init_result;
}

static CUresult need_init(const char *call) {
  return initialized ? CUDA_SUCCESS : double_violation(call, "cuInit has not succeeded");
}

static CUresult check_device(const char *call, int device) {
  TRY(need_init(call));
  return device >= 0 && device < visible ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  switch (error) {
    case CUDA_SUCCESS:
      *text = "no error";
      break;
    case CUDA_ERROR_INVALID_VALUE:
      *text = double_last_error();
      break;
    case CUDA_ERROR_OUT_OF_MEMORY:
      *text = "out of memory";
      break;
    case CUDA_ERROR_NO_DEVICE:
      *text = "no device is visible";
      break;
    case CUDA_ERROR_INVALID_DEVICE:
      *text = "no such device";
      break;
    case CUDA_ERROR_NOT_READY:
      *text = "work is unfinished";
      break;
    case CUDA_ERROR_NOT_SUPPORTED:
      *text = "the test double lacks this";
      break;
    default:
      *text = NULL;
  }
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count) {
  TRY(need_init(__func__));
  *count = visible;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  TRY(check_device(__func__, ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  TRY(check_device(__func__, device));
  snprintf(name, size, "test double");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  TRY(check_device(__func__, device));
  *uuid = (CUuuid){.bytes[15] = contexts[device].physical};
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device) {
  TRY(check_device(__func__, device));
  int slot = getenv("XCCL_DOUBLE_MIG") ? 0 : contexts[device].physical;
  snprintf(text, size, BUS_ID_FORMAT, FIRST_BUS + slot);
  return CUDA_SUCCESS;
}

/* An A100 with virtual memory management, which makes NCCL connect ranks only when it must. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  static const int VALUES[CU_DEVICE_ATTRIBUTE_MAX] = {
      [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = COMPUTE_CAPABILITY,
      [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 108,
      [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 163 << 10,
      [CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
      [CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED] = 1,
      [CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED] = 1,
      [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
  };
  TRY(check_device(__func__, device));
  *value = attribute < CU_DEVICE_ATTRIBUTE_MAX ? VALUES[attribute] : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  TRY(check_device(__func__, device));
  contexts[device].retained = true;
  *context = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  TRY(need_init(__func__));
  bool known = !context;
  for (int i = 0; i < visible; i++) known |= context == &contexts[i] && context->retained;
  if (!known) return double_violation(__func__, "%p is no retained context", (void *)context);
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  TRY(need_init(__func__));
  *context = current;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  TRY(double_need_context(__func__));
  *device = current - contexts;
  return CUDA_SUCCESS;
}

CUcontext double_context(void) { return current; }

CUresult double_need_context(const char *call) {
  return current ? CUDA_SUCCESS : double_violation(call, "this thread has no current context");
}

CUresult double_check_owner(const char *call, Kind kind, CUcontext owner) {
  TRY(double_need_context(call));
  if (owner == current || double_in_library_call()) return CUDA_SUCCESS;
  return double_violation(call, "the %s is of device %d, but the current context is of device %d",
                          KIND_NAMES[kind], owner->physical, current->physical);
}
