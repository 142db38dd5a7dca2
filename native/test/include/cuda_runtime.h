/*
 * Stands in for the CUDA runtime's header, which needs the CUDA compiler's own. The real nccl.h
 * includes it for these types, which the runtime shares with the driver.
 */
#include <cuda.h>

typedef CUstream cudaStream_t;
typedef CUevent cudaEvent_t;
