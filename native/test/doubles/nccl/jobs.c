/* Test double of libnccl: what a job does when its stream reaches it. Ranks compare nothing. */
#include "library.h"

static int run_collective(Call *call, Mesh *mesh) {
  char *send = call->send.data, *recv = call->recv.data;
  switch (call->operation) {
    case ALL_REDUCE:
      return mesh_all_reduce(mesh, send, recv, call->bytes, call->fold, call->op);
    case BROADCAST:
      return mesh_broadcast(mesh, send, recv, call->bytes, call->peer);
    case REDUCE:
      return mesh_reduce(mesh, send, recv, call->bytes, call->fold, call->op, call->peer);
    case ALL_GATHER:
      return mesh_all_gather(mesh, send, recv, call->bytes);
    default:
      return mesh_reduce_scatter(mesh, send, recv, call->bytes, call->fold, call->op);
  }
}

/* Collectives run in order, and then all sends and receives together. */
int job_move_data(Job *job, Mesh *mesh) {
  MeshTransfer *transfers = double_calloc(job->count * sizeof *transfers);
  size_t count = 0;
  int error = 0;
  for (Call *call = job->first; call && !error; call = call->next) {
    if (!call->bytes) continue;
    if (call->operation == SEND)
      transfers[count++] = (MeshTransfer){call->peer, true, call->send.data, call->bytes};
    else if (call->operation == RECV)
      transfers[count++] = (MeshTransfer){call->peer, false, call->recv.data, call->bytes};
    else
      error = run_collective(call, mesh);
  }
  if (!error) error = mesh_exchange(mesh, transfers, count);
  free(transfers);
  return error;
}

void job_free(Job *job) {
  for (Call *call; (call = job->first); free(call)) {
    job->first = call->next;
    double_release(&call->send);
    double_release(&call->recv);
  }
  free(job);
}
