/* Compiles only if what the NCCL plugin declares for itself agrees with the real headers. */
#include <cuda.h>
#include <nccl.h>

/* After the real ones, these leave out their own types. */
#include "../nccl/cuda_api.h"
#include "../nccl/nccl_api.h"
#include "../peer/api.h"

#define CHECK(condition) _Static_assert(condition, #condition);
#define SAME_TYPE(a, b) CHECK(__builtin_types_compatible_p(a, b))

#define CHECK_FUNCTION(result, name, ...) SAME_TYPE(__typeof__(name), result(__VA_ARGS__))
CUDA_FUNCTIONS(CHECK_FUNCTION)
OPTIONAL_CUDA_FUNCTIONS(CHECK_FUNCTION)
NCCL_FUNCTIONS(CHECK_FUNCTION)
PEER_CUDA_FUNCTIONS(CHECK_FUNCTION)

#define CHECK_CONSTANT(name, value) CHECK(name == value)
CUDA_CONSTANTS(CHECK_CONSTANT)
NCCL_CONSTANTS(CHECK_CONSTANT)

SAME_TYPE(CUresult, unsigned)
SAME_TYPE(CUdevice, int)
SAME_TYPE(CUdeviceptr, unsigned long long)
SAME_TYPE(CUcontext, struct CUctx_st *)
SAME_TYPE(CUstream, struct CUstream_st *)
SAME_TYPE(CUevent, struct CUevent_st *)
CHECK(sizeof(CUuuid) == 16 && _Alignof(CUuuid) == 1)

SAME_TYPE(ncclResult_t, unsigned)
SAME_TYPE(ncclDataType_t, unsigned)
SAME_TYPE(ncclRedOp_t, unsigned)
SAME_TYPE(ncclComm_t, struct ncclComm *)
CHECK(sizeof(ncclUniqueId) == 128 && _Alignof(ncclUniqueId) == 1)

#define CHECK_FIELD(field)                                                \
  CHECK(offsetof(XcclNcclConfig, field) == offsetof(ncclConfig_t, field)) \
  SAME_TYPE(__typeof__((XcclNcclConfig){0}.field), __typeof__((ncclConfig_t){0}.field))
CHECK_FIELD(size)
CHECK_FIELD(magic)
CHECK_FIELD(version)
CHECK_FIELD(blocking)
CHECK_FIELD(cgaClusterSize)
CHECK_FIELD(minCTAs)
CHECK_FIELD(maxCTAs)
CHECK_FIELD(netName)
CHECK_FIELD(splitShare)
CHECK(XCCL_NCCL_UNSET == NCCL_CONFIG_UNDEF_INT)
CHECK(sizeof(XcclNcclConfig) <= sizeof(ncclConfig_t))
CHECK(XCCL_OLDEST_NCCL == NCCL_VERSION(2, 26, 0) && XCCL_OLDEST_NCCL <= NCCL_VERSION_CODE)

/* Older headers name the magic number only inside their initializer. */
#ifdef NCCL_API_MAGIC
CHECK(XCCL_NCCL_CONFIG_MAGIC == NCCL_API_MAGIC)
#endif
