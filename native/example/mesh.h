/*
 * A tiny collective library for the ranks of one host, over abstract Unix sockets. It stands where
 * a vendor's library would, and favours brevity over speed. Define _GNU_SOURCE before any include.
 *
 * A function that returns an int gives 0 or an errno value: ECANCELED after mesh_interrupt, and
 * ECONNRESET when a peer has gone. Only mesh_interrupt may run beside another call on a mesh.
 */
#ifndef XCCL_EXAMPLE_MESH_H
#define XCCL_EXAMPLE_MESH_H

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MESH_MOST_RANKS = 64, MESH_CHUNK_BYTES = 128 << 10, MESH_RETRY_MS = 4 };

typedef struct {
  uint64_t random[2];
} MeshId;

typedef struct {
  size_t rank, ranks;
  int interrupt;
  /* By peer, then by whether this rank sends on it. A rank is linked to itself too. */
  int links[MESH_MOST_RANKS][2];
  /* One chunk from each rank, for reductions. */
  char *rows;
} Mesh;

typedef struct {
  size_t peer;
  bool sending;
  char *data;
  size_t bytes;
} MeshTransfer;

/* Reduces `ranks` consecutive rows, each of `bytes` bytes, into `out`. */
typedef void MeshFold(void *out, const void *rows, size_t bytes, size_t ranks, int op);

/* Writes a MeshId, at any alignment. */
static inline int mesh_new_id(void *id) { return getrandom(id, sizeof(MeshId), 0) < 0 ? errno : 0; }

/* Whatever this returns, mesh_close must follow. */
static inline int mesh_open(Mesh *mesh, size_t ranks, size_t rank) {
  *mesh = (Mesh){.rank = rank, .ranks = ranks, .interrupt = -1};
  memset(mesh->links, -1, sizeof mesh->links);
  if (ranks > MESH_MOST_RANKS || rank >= ranks) return EINVAL;
  if ((mesh->interrupt = eventfd(0, EFD_CLOEXEC)) < 0) return errno;
  return (mesh->rows = malloc(ranks * MESH_CHUNK_BYTES)) ? 0 : ENOMEM;
}

static inline void mesh_close(Mesh *mesh) {
  for (size_t peer = 0; peer < MESH_MOST_RANKS; peer++)
    for (int way = 0; way < 2; way++)
      if (mesh->links[peer][way] >= 0) close(mesh->links[peer][way]);
  if (mesh->interrupt >= 0) close(mesh->interrupt);
  free(mesh->rows);
}

/* Ends the current wait and every later one. */
static inline void mesh_interrupt(Mesh *mesh) { eventfd_write(mesh->interrupt, 1); }

/* `waits` must have room for one more entry. A negative timeout is none. */
static inline int mesh_poll(Mesh *mesh, struct pollfd *waits, size_t count, int timeout_ms) {
  waits[count] = (struct pollfd){.fd = mesh->interrupt, .events = POLLIN};
  int ready;
  while ((ready = poll(waits, count + 1, timeout_ms)) < 0)
    if (errno != EINTR) return errno;
  return waits[count].revents ? ECANCELED : ready ? 0 : ETIMEDOUT;
}

static inline int mesh_await_input(Mesh *mesh, int fd, int timeout_ms) {
  struct pollfd waits[2] = {{.fd = fd, .events = POLLIN}};
  return mesh_poll(mesh, waits, 1, timeout_ms);
}

/* Moves all the transfers together, so that none waits for another unless they share a link. */
static inline int mesh_exchange(Mesh *mesh, MeshTransfer *transfers, size_t count) {
  for (;;) {
    struct pollfd waits[2 * MESH_MOST_RANKS + 1];
    bool busy[MESH_MOST_RANKS][2] = {0};
    size_t waiting = 0;
    for (MeshTransfer *t = transfers; t < transfers + count; t++) {
      if (!t->bytes || busy[t->peer][t->sending]) continue;
      int fd = mesh->links[t->peer][t->sending];
      ssize_t moved =
          t->sending ? send(fd, t->data, t->bytes, MSG_NOSIGNAL) : recv(fd, t->data, t->bytes, 0);
      if (moved == 0 || (moved < 0 && errno == EPIPE)) return ECONNRESET;
      if (moved < 0 && errno != EAGAIN) return errno;
      if (moved > 0) t->data += moved, t->bytes -= moved;
      if (!t->bytes) continue;
      busy[t->peer][t->sending] = true;
      waits[waiting++] = (struct pollfd){.fd = fd, .events = t->sending ? POLLOUT : POLLIN};
    }
    int error = waiting ? mesh_poll(mesh, waits, waiting, -1) : 0;
    if (error || !waiting) return error;
  }
}

static inline int mesh_socket(void) {
  return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static inline struct sockaddr_un mesh_address(MeshId id, size_t rank) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "xccl-%016llx%016llx-%zu",
           (unsigned long long)id.random[0], (unsigned long long)id.random[1], rank);
  return address;
}

/* An abstract socket has no file permissions, and anyone on the host can read its name. */
static inline bool mesh_same_user(int fd) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

static inline int mesh_connect(Mesh *mesh, MeshId id, size_t peer, int timeout_ms) {
  struct sockaddr_un address = mesh_address(id, peer);
  int fd = mesh->links[peer][true] = mesh_socket();
  if (fd < 0) return errno;
  for (long waited = 0; connect(fd, (struct sockaddr *)&address, sizeof address);) {
    if (errno != ECONNREFUSED && errno != EAGAIN) return errno;
    int error = mesh_await_input(mesh, -1, MESH_RETRY_MS);
    waited += MESH_RETRY_MS;
    if (error != ETIMEDOUT || (timeout_ms >= 0 && waited > timeout_ms)) return error;
  }
  if (!mesh_same_user(fd)) return EACCES;
  unsigned char rank = mesh->rank;
  return mesh_exchange(mesh, &(MeshTransfer){peer, true, (char *)&rank, 1}, 1);
}

/* Takes one more peer's link, and turns away whatever else calls. */
static inline int mesh_accept(Mesh *mesh, int listener, int timeout_ms) {
  int error;
  while (!(error = mesh_await_input(mesh, listener, timeout_ms))) {
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) return errno;
    unsigned char peer;
    if (mesh_same_user(fd) && !mesh_await_input(mesh, fd, timeout_ms) &&
        recv(fd, &peer, 1, 0) == 1 && peer < mesh->ranks && mesh->links[peer][false] < 0) {
      mesh->links[peer][false] = fd;
      return 0;
    }
    close(fd);
  }
  return error;
}

/* Links this rank to all, waiting up to the timeout for each. */
static inline int mesh_join(Mesh *mesh, MeshId id, int timeout_ms) {
  struct sockaddr_un address = mesh_address(id, mesh->rank);
  int listener = mesh_socket(), error = 0;
  if (listener < 0) return errno;
  if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, SOMAXCONN))
    error = errno;
  for (size_t i = 0; !error && i < mesh->ranks; i++) error = mesh_connect(mesh, id, i, timeout_ms);
  for (size_t i = 0; !error && i < mesh->ranks; i++)
    error = mesh_accept(mesh, listener, timeout_ms);
  close(listener);
  return error;
}

/* `send` is read only on the root. */
static inline int mesh_broadcast(Mesh *mesh, void *send, void *recv, size_t bytes, size_t root) {
  if (mesh->rank != root) return mesh_exchange(mesh, &(MeshTransfer){root, false, recv, bytes}, 1);
  if (send != recv) memcpy(recv, send, bytes);
  MeshTransfer transfers[MESH_MOST_RANKS];
  for (size_t peer = 0; peer < mesh->ranks; peer++)
    transfers[peer] = (MeshTransfer){peer, true, recv, peer == root ? 0 : bytes};
  return mesh_exchange(mesh, transfers, mesh->ranks);
}

/* The root copies each chunk of its input before it writes the output, so they may be the same. */
static inline int mesh_reduce(Mesh *mesh, void *send, void *recv, size_t bytes, MeshFold *fold,
                              int op, size_t root) {
  if (mesh->rank != root) return mesh_exchange(mesh, &(MeshTransfer){root, true, send, bytes}, 1);
  for (size_t done = 0; done < bytes; done += MESH_CHUNK_BYTES) {
    size_t chunk = bytes - done < MESH_CHUNK_BYTES ? bytes - done : MESH_CHUNK_BYTES;
    MeshTransfer transfers[MESH_MOST_RANKS];
    for (size_t peer = 0; peer < mesh->ranks; peer++)
      transfers[peer] =
          (MeshTransfer){peer, false, mesh->rows + peer * chunk, peer == root ? 0 : chunk};
    memcpy(mesh->rows + root * chunk, (char *)send + done, chunk);
    int error = mesh_exchange(mesh, transfers, mesh->ranks);
    if (error) return error;
    fold((char *)recv + done, mesh->rows, chunk, mesh->ranks, op);
  }
  return 0;
}

/* One rank computes the result, so all get the same bits. */
static inline int mesh_all_reduce(Mesh *mesh, void *send, void *recv, size_t bytes, MeshFold *fold,
                                  int op) {
  int error = mesh_reduce(mesh, send, recv, bytes, fold, op, 0);
  return error ? error : mesh_broadcast(mesh, recv, recv, bytes, 0);
}

static inline int mesh_all_gather(Mesh *mesh, void *send, void *recv, size_t bytes) {
  int error = 0;
  for (size_t root = 0; !error && root < mesh->ranks; root++)
    error = mesh_broadcast(mesh, send, (char *)recv + root * bytes, bytes, root);
  return error;
}

static inline int mesh_reduce_scatter(Mesh *mesh, void *send, void *recv, size_t bytes,
                                      MeshFold *fold, int op) {
  int error = 0;
  for (size_t root = 0; !error && root < mesh->ranks; root++)
    error = mesh_reduce(mesh, (char *)send + root * bytes, recv, bytes, fold, op, root);
  return error;
}

#endif
