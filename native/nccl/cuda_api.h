/*
 * What the plugin uses of the CUDA driver, so that it builds without CUDA's headers. The tests
 * include the real header first and check every line against it.
 */
#ifndef XCCL_CUDA_API_H
#define XCCL_CUDA_API_H

#include <stddef.h>

#ifndef CUDA_VERSION
typedef unsigned CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUuuid_st {
  char bytes[16];
} CUuuid;
#endif

#define CUDA_CONSTANTS(X)        \
  X(CUDA_SUCCESS, 0)             \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
  X(CUDA_ERROR_NOT_READY, 600)   \
  X(CU_STREAM_DEFAULT, 0)        \
  X(CU_EVENT_DISABLE_TIMING, 2)

/* By exported name: cuda.h maps several plain names to these with macros. */
#define CUDA_FUNCTIONS(X)                                                        \
  X(CUresult, cuInit, unsigned)                                                  \
  X(CUresult, cuGetErrorString, CUresult, const char **)                         \
  X(CUresult, cuDriverGetVersion, int *)                                         \
  X(CUresult, cuDeviceGetName, char *, int, CUdevice)                            \
  X(CUresult, cuDeviceGetCount, int *)                                           \
  X(CUresult, cuDeviceGet, CUdevice *, int)                                      \
  X(CUresult, cuDeviceGetUuid_v2, CUuuid *, CUdevice)                            \
  X(CUresult, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                   \
  X(CUresult, cuCtxSetCurrent, CUcontext)                                        \
  X(CUresult, cuStreamCreate, CUstream *, unsigned)                              \
  X(CUresult, cuStreamDestroy_v2, CUstream)                                      \
  X(CUresult, cuStreamQuery, CUstream)                                           \
  X(CUresult, cuStreamWaitEvent, CUstream, CUevent, unsigned)                    \
  X(CUresult, cuEventCreate, CUevent *, unsigned)                                \
  X(CUresult, cuEventDestroy_v2, CUevent)                                        \
  X(CUresult, cuEventRecord, CUevent, CUstream)                                  \
  X(CUresult, cuEventQuery, CUevent)                                             \
  X(CUresult, cuMemAlloc_v2, CUdeviceptr *, size_t)                              \
  X(CUresult, cuMemFree_v2, CUdeviceptr)                                         \
  X(CUresult, cuMemHostAlloc, void **, size_t, unsigned)                         \
  X(CUresult, cuMemFreeHost, void *)                                             \
  X(CUresult, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream) \
  X(CUresult, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)       \
  X(CUresult, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream)

/* Without these, only a check is left out. */
#define OPTIONAL_CUDA_FUNCTIONS(X) X(CUresult, cuDeviceGetPCIBusId, char *, int, CUdevice)

#endif
