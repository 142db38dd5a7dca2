/*
 * Unique ids. For each, NCCL starts a thread that accepts connections until every rank has checked
 * in, and offers no way to stop it. So an id also holds a duplicate of that thread's socket,
 * through which its maker can end the wait for a rank that has died.
 */
#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugin.h"

/* NCCL's id starts with a random number, and then the socket's address. */
enum { ADDRESS_OFFSET = 8 };

typedef struct {
  ncclUniqueId nccl;
  /* In the maker's process; -1 if it was not found, which only costs that thread. */
  int listener;
} UniqueId;

static bool listens_at(int socket, const char *address) {
  struct sockaddr_in6 own;
  socklen_t size = sizeof own, flag_size = sizeof(int);
  int listens = 0;
  return !getsockname(socket, (struct sockaddr *)&own, &size) && size <= sizeof own &&
         !memcmp(&own, address, size) &&
         !getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listens, &flag_size) && listens;
}

/* Others' descriptors are only looked at: to close a duplicate would release their file locks. */
static int duplicate_listener(const ncclUniqueId *id) {
  DIR *descriptors = opendir("/proc/self/fd");
  int found = -1;
  for (struct dirent *each; descriptors && found < 0 && (each = readdir(descriptors));)
    if (listens_at(atoi(each->d_name), id->internal + ADDRESS_OFFSET))
      found = fcntl(atoi(each->d_name), F_DUPFD_CLOEXEC, 0);
  if (descriptors) closedir(descriptors);
  return found;
}

static C_Status get_unique_id_size(size_t *size) {
  *size = sizeof(UniqueId);
  return C_SUCCESS;
}

static C_Status get_unique_id(C_CCLRootId *root) {
  UniqueId *id = root->data;
  note_old_warning();
  ncclResult_t result = nccl.ncclGetUniqueId(&id->nccl);
  TRY(refuse_fixed_id());
  TRY(check_nccl_result(result));
  id->listener = duplicate_listener(&id->nccl);
  return C_SUCCESS;
}

static C_Status release_unique_id(C_CCLRootId *root) {
  const UniqueId *id = root->data;
  if (id->listener >= 0) {
    shutdown(id->listener, SHUT_RDWR);
    close(id->listener);
  }
  return C_SUCCESS;
}

void add_unique_ids(XcclInterface *table) {
  table->xccl_get_unique_id_size = get_unique_id_size;
  table->xccl_get_unique_id = get_unique_id;
  table->xccl_release_unique_id = release_unique_id;
}
