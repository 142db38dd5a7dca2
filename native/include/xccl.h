/*
 * The table of functions through which spark-xccl drives a device's collective library.
 *
 * A plugin is a shared library that exports xccl_plugin_init. Every entry is optional: a call that
 * needs a missing one fails with an error that names it.
 *
 * The types and signatures match the collective part of PaddlePaddle's custom-device interface at
 * source level, so a vendor can assign its existing functions. Include that header first.
 */
#ifndef XCCL_H
#define XCCL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef PADDLE_CUSTOM_RUNTIME_MAJOR_VERSION
typedef enum {
  C_SUCCESS,
  C_WARNING,       /* done, but not as asked, such as synchronously */
  C_FAILED,        /* out of resources, or a query answered no */
  C_ERROR,         /* misuse */
  C_INTERNAL_ERROR /* anything else */
} C_Status;

typedef enum {
  UNDEFINED,
  BOOL,
  UINT8,
  UINT16,
  UINT32,
  UINT64,
  INT8,
  INT16,
  INT32,
  INT64,
  FLOAT16,
  FLOAT32,
  FLOAT64,
  BFLOAT16,
  COMPLEX64,
  COMPLEX128
} C_DataType;

typedef enum { SUM, AVG, MAX, MIN, PRODUCT } C_CCLReduceOp;

typedef struct {
  size_t sz;
  void *data;
} C_CCLRootId;

typedef struct C_Device_st {
  int id;
} * C_Device;

typedef struct C_CCLComm_st *C_CCLComm;
typedef struct C_Stream_st *C_Stream;
typedef struct C_Event_st *C_Event;
#endif

#define XCCL_VERSION 1

/*
 * A status beyond PaddlePaddle's, for an init, transfer or group that has lost a peer or a link. A
 * job may then run again.
 */
#define XCCL_PEER_LOST ((C_Status)7)

/*
 * A flag by which a plugin promises that no entry waits for another rank or for a stream, apart
 * from xccl_destroy_comm, xccl_comm_abort and synchronize_stream. Its entries then run on the
 * caller's thread, as they also do for a plugin with xccl_comm_interrupt. Other plugins run on a
 * thread that can be left behind when a peer dies, which adds a hand-off between threads to each
 * call.
 */
#define XCCL_NONBLOCKING 1u

typedef struct XcclInterface {
  /* Set by the caller. Later versions only append, so fill nothing that lies beyond `size`. */
  size_t size;
  uint32_t version;

  uint32_t flags;

  /*
   * Collectives. A call is queued on `stream`, which is NULL for a plugin without streams. `send`
   * may be `recv`, or this rank's slice of the larger buffer. No count is zero.
   */
  C_Status (*xccl_get_unique_id_size)(size_t *size);
  C_Status (*xccl_get_unique_id)(C_CCLRootId *id);
  /* `id` is valid during the call, and `comm` until the communicator has been released. */
  C_Status (*xccl_comm_init_rank)(size_t nranks, C_CCLRootId *id, size_t rank, C_CCLComm *comm);
  C_Status (*xccl_destroy_comm)(C_CCLComm comm);
  C_Status (*xccl_all_reduce)(void *send, void *recv, size_t count, C_DataType type,
                              C_CCLReduceOp op, C_CCLComm comm, C_Stream stream);
  C_Status (*xccl_broadcast)(void *buf, size_t count, C_DataType type, size_t root, C_CCLComm comm,
                             C_Stream stream);
  /* Off the root, `recv` may be NULL and must not be written. */
  C_Status (*xccl_reduce)(void *send, void *recv, size_t count, C_DataType type, C_CCLReduceOp op,
                          size_t root, C_CCLComm comm, C_Stream stream);
  /* `count` is for each rank. */
  C_Status (*xccl_all_gather)(void *send, void *recv, size_t count, C_DataType type, C_CCLComm comm,
                              C_Stream stream);
  /* `count` is for each share. */
  C_Status (*xccl_reduce_scatter)(void *send, void *recv, size_t count, C_DataType type,
                                  C_CCLReduceOp op, C_CCLComm comm, C_Stream stream);
  C_Status (*xccl_send)(void *buf, size_t count, C_DataType type, size_t dest_rank, C_CCLComm comm,
                        C_Stream stream);
  C_Status (*xccl_recv)(void *buf, size_t count, C_DataType type, size_t src_rank, C_CCLComm comm,
                        C_Stream stream);

  /*
   * Sends and receives between these two, on one thread, progress together. A group may instead
   * hold broadcasts, which can be run one by one.
   */
  C_Status (*xccl_group_start)(void);
  C_Status (*xccl_group_end)(void);
  /*
   * Ends the communicator's work and releases it, in place of xccl_destroy_comm. Without
   * XCCL_NONBLOCKING or xccl_comm_interrupt it may come while another thread is inside an entry,
   * which it should release.
   */
  C_Status (*xccl_comm_abort)(C_CCLComm comm);
  /*
   * C_SUCCESS while all is well. C_WARNING while the last init, transfer or group is not yet on its
   * stream; nothing else is asked of the communicator until then. C_FAILED or XCCL_PEER_LOST if a
   * peer or a link is lost. Otherwise, its error.
   */
  C_Status (*xccl_comm_async_error)(C_CCLComm comm);
  /* Why this thread's last call failed, as a terminated string of at most `size` bytes. */
  C_Status (*xccl_get_last_error)(char *text, size_t size);
  /* C_FAILED for a reduction that the library lacks. It is then refused before it is tried. */
  C_Status (*xccl_query_reduction)(C_DataType type, C_CCLReduceOp op);

  /* Devices. `initialize` precedes every entry but those for ids, and may come more than once. */
  C_Status (*initialize)(void);
  C_Status (*get_device_count)(size_t *count);
  /* A terminated string that tells the physical device from all others. */
  C_Status (*get_device_uuid)(const C_Device device, char *text, size_t size);
  /* These two come once for each communicator. */
  C_Status (*init_device)(const C_Device device);
  C_Status (*deinit_device)(const C_Device device);
  /* Makes the device current on this thread. */
  C_Status (*set_device)(const C_Device device);

  /*
   * Streams and events. A query answers C_FAILED while work is unfinished. A plugin that creates
   * streams needs query_stream or synchronize_stream.
   */
  C_Status (*create_stream)(const C_Device device, C_Stream *stream);
  C_Status (*destroy_stream)(const C_Device device, C_Stream stream);
  C_Status (*query_stream)(const C_Device device, C_Stream stream);
  C_Status (*synchronize_stream)(const C_Device device, C_Stream stream);
  C_Status (*create_event)(const C_Device device, C_Event *event);
  C_Status (*destroy_event)(const C_Device device, C_Event event);
  C_Status (*record_event)(const C_Device device, C_Stream stream, C_Event event);
  C_Status (*query_event)(const C_Device device, C_Event event);
  C_Status (*stream_wait_event)(const C_Device device, C_Stream stream, C_Event event);

  /* Memory. Without device_memory_allocate, a plugin is given host memory. */
  C_Status (*device_memory_allocate)(const C_Device device, void **ptr, size_t size);
  C_Status (*device_memory_deallocate)(const C_Device device, void *ptr, size_t size);
  /* Pinned memory, through which Java arrays reach the device. */
  C_Status (*host_memory_allocate)(const C_Device device, void **ptr, size_t size);
  C_Status (*host_memory_deallocate)(const C_Device device, void *ptr, size_t size);
  C_Status (*async_memory_copy_h2d)(const C_Device device, C_Stream stream, void *dst,
                                    const void *src, size_t size);
  C_Status (*async_memory_copy_d2h)(const C_Device device, C_Stream stream, void *dst,
                                    const void *src, size_t size);
  C_Status (*async_memory_copy_d2d)(const C_Device device, C_Stream stream, void *dst,
                                    const void *src, size_t size);

  /* The versions of the library and its driver, and the devices' models, as one terminated line. */
  C_Status (*describe)(char *text, size_t size);

  /*
   * Makes an entry that another thread is running on the communicator return, and ends the work on
   * its streams, but releases nothing that the entry uses. xccl_comm_abort follows once that entry
   * has returned. An init can be interrupted once it has stored `comm`. In a plugin with this
   * entry, a transfer or group that is not yet on its stream when it returns must give C_WARNING.
   * So must an init whose communicator cannot be interrupted afterwards; its transfers then never
   * run on the caller's thread.
   */
  C_Status (*xccl_comm_interrupt)(C_CCLComm comm);
  /*
   * For a library that cannot join two distinct devices of one host: a terminated string that is
   * the same for both, and that completes "both have a part of". It arrives empty, for no conflict.
   */
  C_Status (*get_device_conflict)(const C_Device device, char *text, size_t size);
  /* Comes in the process that made an id, once its own init has ended or has been given up. */
  C_Status (*xccl_release_unique_id)(C_CCLRootId *id);
} XcclInterface;

/* Fills the table, which arrives zeroed but for `size` and `version`. */
__attribute__((visibility("default"))) C_Status xccl_plugin_init(XcclInterface *table);

#ifdef __cplusplus
}
#endif

#endif
