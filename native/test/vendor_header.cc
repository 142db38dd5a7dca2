/*
 * Compiles only if xccl.h is valid C++, alone and, with AFTER_VENDOR_HEADER, after a header that
 * has its own copies of the shared types.
 */
#ifdef AFTER_VENDOR_HEADER
#include <stddef.h>

#define PADDLE_CUSTOM_RUNTIME_MAJOR_VERSION 0
typedef enum { C_SUCCESS, C_WARNING, C_FAILED, C_ERROR, C_INTERNAL_ERROR } C_Status;
typedef enum { UNDEFINED, BOOL } C_DataType;
typedef enum { SUM, AVG } C_CCLReduceOp;
typedef struct {
  size_t sz;
  void *data;
} C_CCLRootId;
struct C_Device_st {
  int id;
};
typedef struct C_Device_st *C_Device;
typedef struct C_CCLComm_st *C_CCLComm;
typedef struct C_Stream_st *C_Stream;
typedef struct C_Event_st *C_Event;
#endif

#include "xccl.h"

C_Status VendorAllReduce(void *, void *, size_t, C_DataType, C_CCLReduceOp, C_CCLComm, C_Stream);
C_Status VendorCreateStream(const C_Device, C_Stream *);

/* This conflicts with the header's declaration unless that one has C linkage too. */
extern "C" C_Status xccl_plugin_init(XcclInterface *table) {
  table->xccl_all_reduce = VendorAllReduce;
  table->create_stream = VendorCreateStream;
  return C_SUCCESS;
}
