/*
 * Test double of the CUDA runtime, as far as NCCL uses it. NCCL carries its own copy of the
 * runtime, whose functions ../nccl/load.c redirects to these. The runtime and the driver share
 * their handles and the numbers of their errors, flags and attributes, so most functions only
 * forward.
 */
#include <dlfcn.h>

#include "driver.h"

static KernelLauncher *launch_kernel;
static _Thread_local bool in_library_call;

void double_set_launcher(KernelLauncher *launcher) { launch_kernel = launcher; }

bool double_in_library_call(void) { return in_library_call; }

EXPORT CUresult cudaSetDevice(int device) {
  CUcontext context;
  TRY(cuInit(0));
  TRY(cuDevicePrimaryCtxRetain(&context, device));
  return cuCtxSetCurrent(context);
}

bool enter_library_call(void) {
  if (!double_context()) cudaSetDevice(0);
  bool was_inside = in_library_call;
  in_library_call = true;
  return was_inside;
}

void leave_library_call(const bool *was_inside) { in_library_call = *was_inside; }

#define FORWARD(name, parameters, call) \
  EXPORT CUresult name parameters {     \
    LIBRARY_CALL;                       \
    return call;                        \
  }

/* Devices */

/* clang-format off */
FORWARD(cudaDriverGetVersion, (int *version), cuDriverGetVersion(version))
FORWARD(cudaRuntimeGetVersion, (int *version), cuDriverGetVersion(version))
FORWARD(cudaGetDevice, (int *device), cuInit(0) ?: cuCtxGetDevice(device))
FORWARD(cudaGetDeviceCount, (int *count), cuInit(0) ?: cuDeviceGetCount(count))
FORWARD(cudaDeviceGetAttribute, (int *value, int attribute, int device),
        cuDeviceGetAttribute(value, attribute, device))
FORWARD(cudaDeviceGetPCIBusId, (char *text, int size, int device),
        cuDeviceGetPCIBusId(text, size, device))
FORWARD(cudaDeviceCanAccessPeer, (int *can), (*can = 1, CUDA_SUCCESS))
FORWARD(cudaDeviceSynchronize, (void), (double_synchronize(double_context()), CUDA_SUCCESS))
SUCCEEDS(cudaDeviceEnablePeerAccess)
SUCCEEDS(cudaDeviceDisablePeerAccess)
SUCCEEDS(cudaDeviceSetLimit)
SUCCEEDS(cudaGetLastError)
/* clang-format on */

EXPORT const char *cudaGetErrorString(CUresult error) {
  const char *text;
  return cuGetErrorString(error, &text) ? "unknown error" : text;
}

/* The fields with which cudaDeviceProp starts in every version. */
typedef struct {
  char name[256];
  CUuuid uuid;
  char luid[8];
  unsigned luid_mask;
  size_t memory_bytes;
} Properties;

EXPORT CUresult cudaGetDeviceProperties(Properties *properties, int device) {
  LIBRARY_CALL;
  *properties = (Properties){.memory_bytes = DEVICE_BYTES};
  TRY(cuDeviceGetName(properties->name, sizeof properties->name, device));
  return cuDeviceGetUuid_v2(&properties->uuid, device);
}

/* Memory. NCCL's emulated kernels never read what it shares with other processes. */

/* clang-format off */
FORWARD(cudaMalloc, (CUdeviceptr *address, size_t bytes), cuMemAlloc_v2(address, bytes))
FORWARD(cudaFree, (CUdeviceptr address), address ? cuMemFree_v2(address) : CUDA_SUCCESS)
FORWARD(cudaHostAlloc, (void **pointer, size_t bytes), cuMemHostAlloc(pointer, bytes, 0))
FORWARD(cudaFreeHost, (void *pointer), pointer ? cuMemFreeHost(pointer) : CUDA_SUCCESS)
FORWARD(cudaHostGetDevicePointer, (void **device, void *host), (*device = host, CUDA_SUCCESS))
FORWARD(cudaMemPoolCreate, (void **pool), (*pool = NULL, CUDA_SUCCESS))
FORWARD(cudaMemcpyAsync, (void *to, void *from, size_t bytes, UNUSED int kind, CUstream stream),
        double_copy(__func__, to, from, bytes, stream))
FORWARD(cudaMemcpy, (void *to, void *from, size_t bytes),
        double_copy(__func__, to, from, bytes, NULL) ?: cuStreamSynchronize(NULL))
FORWARD(cudaMemsetAsync, (CUdeviceptr to, int value, size_t bytes, CUstream stream),
        cuMemsetD8Async(to, value, bytes, stream))
FORWARD(cudaMemset, (CUdeviceptr to, int value, size_t bytes),
        cuMemsetD8Async(to, value, bytes, NULL))
SUCCEEDS(cudaHostRegister)
SUCCEEDS(cudaHostUnregister)
SUCCEEDS(cudaMemPoolSetAttribute)
SUCCEEDS(cudaMemPoolDestroy)

/* Another process gets memory of its own, of the same size. */
typedef struct {
  size_t bytes;
  char unused[56];
} IpcHandle;

FORWARD(cudaIpcGetMemHandle, (IpcHandle *handle, CUdeviceptr address),
        cuMemGetAddressRange_v2(NULL, &handle->bytes, address))
FORWARD(cudaIpcOpenMemHandle, (CUdeviceptr *address, IpcHandle handle),
        cuMemAlloc_v2(address, handle.bytes))
FORWARD(cudaIpcCloseMemHandle, (CUdeviceptr address), cuMemFree_v2(address))

/* Streams and events. No stream is ever captured into a graph. */

FORWARD(cudaStreamCreateWithFlags, (CUstream *stream, unsigned flags), cuStreamCreate(stream, flags))
FORWARD(cudaStreamDestroy, (CUstream stream), cuStreamDestroy_v2(stream))
FORWARD(cudaStreamSynchronize, (CUstream stream), cuStreamSynchronize(stream))
FORWARD(cudaStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
        cuStreamWaitEvent(stream, event, flags))
FORWARD(cudaStreamGetId, (CUstream stream, uint64_t *id), (*id = (uintptr_t)stream, CUDA_SUCCESS))
FORWARD(cudaStreamIsCapturing, (UNUSED CUstream stream, int *status), (*status = 0, CUDA_SUCCESS))
FORWARD(cudaStreamGetCaptureInfo, (CUstream stream, int *status),
        cudaStreamIsCapturing(stream, status))
FORWARD(cudaLaunchHostFunc, (CUstream stream, void (*run)(void *), void *argument),
        double_enqueue(__func__, stream, run, argument))
FORWARD(cudaEventCreateWithFlags, (CUevent *event, unsigned flags), cuEventCreate(event, flags))
FORWARD(cudaEventCreate, (CUevent *event), cuEventCreate(event, 0))
FORWARD(cudaEventDestroy, (CUevent event), cuEventDestroy_v2(event))
FORWARD(cudaEventRecord, (CUevent event, CUstream stream), cuEventRecord(event, stream))
FORWARD(cudaEventQuery, (CUevent event), cuEventQuery(event))
FORWARD(cudaEventSynchronize, (CUevent event), cuEventSynchronize(event))
SUCCEEDS(cudaThreadExchangeStreamCaptureMode)

/* Kernels. NCCL launches those for one rank through the runtime, and the rest through the driver. */

typedef struct {
  unsigned x, y, z;
} Dimensions;

FORWARD(cudaGetFuncBySymbol, (void **function, void *symbol), (*function = symbol, CUDA_SUCCESS))
FORWARD(cudaLaunchKernel, (UNUSED void *function, UNUSED Dimensions grid, UNUSED Dimensions block,
                           UNUSED void **params, UNUSED size_t shared_bytes, CUstream stream),
        launch_kernel(stream, NULL))
SUCCEEDS(cudaFuncGetAttributes)
SUCCEEDS(cudaFuncSetAttribute)
/* clang-format on */

/* `extra` starts with CU_LAUNCH_PARAM_BUFFER_POINTER and the kernel's arguments. */
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, UNUSED CUfunction function,
                          UNUSED void **params, void **extra) {
  return launch_kernel(config->hStream, extra[1]);
}

/* The driver's functions */

static CUresult not_supported(void) { return CUDA_ERROR_NOT_SUPPORTED; }

static void *driver_function(const char *name) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  char versioned[128];
  snprintf(versioned, sizeof versioned, "%s_v2", name);
  return dlsym(driver, versioned) ?: dlsym(driver, name) ?: (void *)not_supported;
}

EXPORT CUresult cudaGetDriverEntryPoint(const char *name, void **function, UNUSED uint64_t flags,
                                        int *status) {
  *function = driver_function(name);
  if (status) *status = 0;
  return cuInit(0);
}
