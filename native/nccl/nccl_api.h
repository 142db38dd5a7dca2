/*
 * What the plugin uses of NCCL, so that it builds without NCCL's header. The tests include the real
 * header first and check every line against it.
 */
#ifndef XCCL_NCCL_API_H
#define XCCL_NCCL_API_H

#include <limits.h>

#include "cuda_api.h"

#ifndef NCCL_H_
typedef unsigned ncclResult_t;
typedef unsigned ncclDataType_t;
typedef unsigned ncclRedOp_t;
typedef struct ncclComm *ncclComm_t;
typedef struct ncclConfig ncclConfig_t;
typedef struct {
  char internal[128];
} ncclUniqueId;
#endif

/*
 * The oldest release that the tests run. Earlier ones can crash the process when a rank dies: up to
 * 2.18 in an init, and 2.22 in a first collective. Later ones accept this one's shorter config.
 */
#define XCCL_OLDEST_NCCL 22600

typedef struct {
  size_t size;
  unsigned magic;
  unsigned version;
  int blocking;
  int cgaClusterSize;
  int minCTAs;
  int maxCTAs;
  const char *netName;
  int splitShare;
} XcclNcclConfig;

#define XCCL_NCCL_CONFIG_MAGIC 0xcafebeef
#define XCCL_NCCL_UNSET INT_MIN

/* An initializer. The arguments set `blocking` and `splitShare`. */
#define XCCL_NCCL_CONFIG(...)                                                                     \
  {                                                                                               \
    .size = sizeof(XcclNcclConfig), .magic = XCCL_NCCL_CONFIG_MAGIC, .version = XCCL_OLDEST_NCCL, \
    .cgaClusterSize = XCCL_NCCL_UNSET, .minCTAs = XCCL_NCCL_UNSET, .maxCTAs = XCCL_NCCL_UNSET,    \
    __VA_ARGS__                                                                                   \
  }

/* clang-format off */
#define NCCL_CONSTANTS(X) \
  X(ncclSuccess, 0)       \
  X(ncclRemoteError, 6)   \
  X(ncclInProgress, 7)    \
  X(ncclSum, 0)           \
  X(ncclProd, 1)          \
  X(ncclMax, 2)           \
  X(ncclMin, 3)           \
  X(ncclAvg, 4)           \
  X(ncclInt8, 0)          \
  X(ncclUint8, 1)         \
  X(ncclInt32, 2)         \
  X(ncclUint32, 3)        \
  X(ncclInt64, 4)         \
  X(ncclUint64, 5)        \
  X(ncclFloat16, 6)       \
  X(ncclFloat32, 7)       \
  X(ncclFloat64, 8)       \
  X(ncclBfloat16, 9)
/* clang-format on */

#define NCCL_FUNCTIONS(X)                                                                       \
  X(const char *, ncclGetErrorString, ncclResult_t)                                             \
  X(const char *, ncclGetLastError, ncclComm_t)                                                 \
  X(ncclResult_t, ncclGetVersion, int *)                                                        \
  X(ncclResult_t, ncclGetUniqueId, ncclUniqueId *)                                              \
  X(ncclResult_t, ncclCommInitRankConfig, ncclComm_t *, int, ncclUniqueId, int, ncclConfig_t *) \
  X(ncclResult_t, ncclCommSplit, ncclComm_t, int, int, ncclComm_t *, ncclConfig_t *)            \
  X(ncclResult_t, ncclCommGetAsyncError, ncclComm_t, ncclResult_t *)                            \
  X(ncclResult_t, ncclCommDestroy, ncclComm_t)                                                  \
  X(ncclResult_t, ncclCommAbort, ncclComm_t)                                                    \
  X(ncclResult_t, ncclGroupStart, void)                                                         \
  X(ncclResult_t, ncclGroupEnd, void)                                                           \
  X(ncclResult_t, ncclAllReduce, const void *, void *, size_t, ncclDataType_t, ncclRedOp_t,     \
    ncclComm_t, CUstream)                                                                       \
  X(ncclResult_t, ncclBroadcast, const void *, void *, size_t, ncclDataType_t, int, ncclComm_t, \
    CUstream)                                                                                   \
  X(ncclResult_t, ncclReduce, const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, int,   \
    ncclComm_t, CUstream)                                                                       \
  X(ncclResult_t, ncclAllGather, const void *, void *, size_t, ncclDataType_t, ncclComm_t,      \
    CUstream)                                                                                   \
  X(ncclResult_t, ncclReduceScatter, const void *, void *, size_t, ncclDataType_t, ncclRedOp_t, \
    ncclComm_t, CUstream)                                                                       \
  X(ncclResult_t, ncclSend, const void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream)    \
  X(ncclResult_t, ncclRecv, void *, size_t, ncclDataType_t, int, ncclComm_t, CUstream)

#endif
