/* The table's entries as a list, for code that treats them all alike. */
#ifndef XCCL_ENTRIES_H
#define XCCL_ENTRIES_H

/* Each entry of the table, and how it takes the integers a to h. P makes a pointer of one. */
#define ENTRIES(X)                                        \
  X(xccl_get_unique_id_size, P(a))                        \
  X(xccl_get_unique_id, P(a))                             \
  X(xccl_comm_init_rank, a, P(b), c, P(d))                \
  X(xccl_destroy_comm, P(a))                              \
  X(xccl_all_reduce, P(a), P(b), c, d, e, P(f), P(g))     \
  X(xccl_broadcast, P(a), b, c, d, P(e), P(f))            \
  X(xccl_reduce, P(a), P(b), c, d, e, f, P(g), P(h))      \
  X(xccl_all_gather, P(a), P(b), c, d, P(e), P(f))        \
  X(xccl_reduce_scatter, P(a), P(b), c, d, e, P(f), P(g)) \
  X(xccl_send, P(a), b, c, d, P(e), P(f))                 \
  X(xccl_recv, P(a), b, c, d, P(e), P(f))                 \
  X(xccl_group_start, )                                   \
  X(xccl_group_end, )                                     \
  X(xccl_comm_abort, P(a))                                \
  X(xccl_comm_async_error, P(a))                          \
  X(xccl_get_last_error, P(a), b)                         \
  X(xccl_query_reduction, a, b)                           \
  X(initialize, )                                         \
  X(get_device_count, P(a))                               \
  X(get_device_uuid, P(a), P(b), c)                       \
  X(init_device, P(a))                                    \
  X(deinit_device, P(a))                                  \
  X(set_device, P(a))                                     \
  X(create_stream, P(a), P(b))                            \
  X(destroy_stream, P(a), P(b))                           \
  X(query_stream, P(a), P(b))                             \
  X(synchronize_stream, P(a), P(b))                       \
  X(create_event, P(a), P(b))                             \
  X(destroy_event, P(a), P(b))                            \
  X(record_event, P(a), P(b), P(c))                       \
  X(query_event, P(a), P(b))                              \
  X(stream_wait_event, P(a), P(b), P(c))                  \
  X(device_memory_allocate, P(a), P(b), c)                \
  X(device_memory_deallocate, P(a), P(b), c)              \
  X(host_memory_allocate, P(a), P(b), c)                  \
  X(host_memory_deallocate, P(a), P(b), c)                \
  X(async_memory_copy_h2d, P(a), P(b), P(c), P(d), e)     \
  X(async_memory_copy_d2h, P(a), P(b), P(c), P(d), e)     \
  X(async_memory_copy_d2d, P(a), P(b), P(c), P(d), e)     \
  X(describe, P(a), b)                                    \
  X(xccl_comm_interrupt, P(a))                            \
  X(get_device_conflict, P(a), P(b), c)                   \
  X(xccl_release_unique_id, P(a))

#endif
