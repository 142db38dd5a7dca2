/* What the peer uses beyond the NCCL plugin's declarations. The tests check these too. */
#ifndef XCCL_PEER_API_H
#define XCCL_PEER_API_H

#include "../nccl/nccl_api.h"

#define PEER_CUDA_FUNCTIONS(X)                        \
  X(CUresult, cuDriverGetVersion, int *)              \
  X(CUresult, cuDeviceGetName, char *, int, CUdevice) \
  X(CUresult, cuStreamSynchronize, CUstream)

#define PEER_NCCL_FUNCTIONS(X) X(ncclResult_t, ncclGetVersion, int *)

#endif
