/* What the peer uses beyond the NCCL plugin's declarations. The tests check it too. */
#ifndef XCCL_PEER_API_H
#define XCCL_PEER_API_H

#include "../nccl/cuda_api.h"

#define PEER_CUDA_FUNCTIONS(X) X(CUresult, cuStreamSynchronize, CUstream)

#endif
