/*
 * Test double of libnccl: a communicator's life. Its own thread joins the other ranks and then, for
 * a non-blocking one, puts each job on its stream some time after the call has returned.
 */
#include <stddef.h>

#include "library.h"

enum { LAUNCH_DELAY_MICROSECONDS = 100, OLDEST_CONFIG = NCCL_VERSION(2, 14, 0) };

/* Where a rank runs. Only NCCL_HOSTID tells hosts apart, since all ranks share the real one. */
typedef struct {
  char host[124];
  int device;
} Seat;

struct ncclComm {
  /* These are set before the thread starts. */
  Handle handle;
  ncclComm_t *out;
  MeshId id;
  Seat seat;
  Mesh *mesh;
  int rank, ranks;
  bool blocking;
  const char *init_name;
  Injection init_injection;

  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_t thread;
  bool joined, ended, aborted;
  /* How far the caller is with the last ncclInProgress. */
  enum { CONFIRMED, UNPOLLED, POLLED } progress;
  Job *to_launch;
  /* Jobs run in the order of issue, whatever their streams. */
  uint64_t issued, turn;
  size_t unfinished;
  ncclResult_t error;
  char why[TEXT_BYTES];
};

#define AWAIT(comm, condition) \
  while (!(condition)) pthread_cond_wait(&(comm)->changed, &(comm)->lock)

ncclResult_t comm_spoil(ncclComm_t comm, ncclResult_t error) {
  LOCK(&comm->lock);
  if (error && !comm->error) {
    comm->error = error;
    strcpy(comm->why, double_last_error());
  }
  return error;
}

/* Under the lock. */
static ncclResult_t recall_error(ncclComm_t comm) {
  return comm->error ? fail(comm->error, "%s", comm->why) : ncclSuccess;
}

static void hang_until_abort(ncclComm_t comm) {
  LOCK(&comm->lock);
  AWAIT(comm, comm->aborted);
}

/* Like NCCL on one host, the double does not report a peer that has gone. */
static ncclResult_t mesh_result(ncclComm_t comm, int error) {
  if (error == ECONNRESET) hang_until_abort(comm);
  return error ? fail(ncclSystemError, "rank %d: %s", comm->rank, strerror(error)) : ncclSuccess;
}

/* Jobs */

static void finish(Job *job, bool took_turn) {
  ncclComm_t comm = job->comm;
  job_free(job);
  LOCK(&comm->lock);
  comm->turn += took_turn;
  comm->unfinished--;
  pthread_cond_broadcast(&comm->changed);
}

static bool await_turn(Job *job) {
  ncclComm_t comm = job->comm;
  LOCK(&comm->lock);
  AWAIT(comm, comm->turn == job->turn || comm->aborted);
  return !comm->aborted;
}

/* Work that fails never ends by itself: only the asynchronous error tells of it. */
static void run(void *argument) {
  Job *job = argument;
  ncclComm_t comm = job->comm;
  if (await_turn(job)) {
    ncclResult_t error = ncclSuccess;
    if (job->injection == INJECT_ASYNC) error = injected_failure(job->name);
    if (job->injection == INJECT_CUT) error = fail(ncclRemoteError, "a peer's socket has closed");
    if (!job->injection) error = mesh_result(comm, job_move_data(job, comm->mesh));
    if (comm_spoil(comm, error) || job->injection) hang_until_abort(comm);
  }
  finish(job, true);
}

static ncclResult_t launch(Job *job) {
  ncclResult_t error = usage(double_enqueue(job->name, job->stream, run, job));
  if (error) {
    comm_spoil(job->comm, error);
    finish(job, false);
  }
  return error;
}

/* Under the lock, which settles a race with abort. */
static ncclResult_t check_not_ended(const char *call, ncclComm_t comm) {
  return comm->ended ? VIOLATION(call, "the communicator is aborted or destroyed") : ncclSuccess;
}

/* Under the lock. */
static ncclResult_t check_confirmed(const char *call, ncclComm_t comm) {
  if (comm->progress == CONFIRMED) return ncclSuccess;
  return VIOLATION(call, "ncclCommGetAsyncError has not reported success since ncclInProgress");
}

ncclResult_t comm_admit(const char *call, ncclComm_t comm, int *rank, int *ranks) {
  TRY(usage(double_check_handle(call, COMM, comm)));
  *rank = comm->rank;
  *ranks = comm->ranks;
  LOCK(&comm->lock);
  TRY(check_not_ended(call, comm));
  TRY(recall_error(comm));
  return check_confirmed(call, comm);
}

ncclResult_t comm_issue(Job *job) {
  ncclComm_t comm = job->comm;
  {
    LOCK(&comm->lock);
    ncclResult_t error = check_not_ended(job->name, comm);
    if (!error) error = check_confirmed(job->name, comm);
    if (error) return job_free(job), error;
    job->turn = comm->issued++;
    comm->unfinished++;
    if (!comm->blocking && comm->ranks > 1) {
      comm->to_launch = job;
      comm->progress = UNPOLLED;
      pthread_cond_broadcast(&comm->changed);
      return ncclInProgress;
    }
  }
  return launch(job);
}

/* Init */

static ncclResult_t refuse_shared_device(ncclComm_t comm) {
  Seat all[MESH_MOST_RANKS];
  TRY(mesh_result(comm, mesh_all_gather(comm->mesh, &comm->seat, all, sizeof(Seat))));
  for (int a = 0; a < comm->ranks; a++)
    for (int b = a + 1; b < comm->ranks; b++)
      if (!memcmp(&all[a], &all[b], sizeof(Seat)))
        return fail(ncclInvalidUsage, "Duplicate GPU: ranks %d and %d share device %d of one host",
                    a, b, all[a].device);
  return ncclSuccess;
}

static ncclResult_t join(ncclComm_t comm) {
  if (comm->init_injection == INJECT_HANG) hang_until_abort(comm);
  if (comm->init_injection) return injected_failure(comm->init_name);
  TRY(mesh_result(comm, mesh_join(comm->mesh, comm->id, -1)));
  /* NCCL before 2.18 reads it on this thread. */
  if (*comm->out != comm) return VIOLATION(comm->init_name, "the handle's memory did not last");
  return refuse_shared_device(comm);
}

static void *serve(void *argument) {
  ncclComm_t comm = argument;
  cuCtxSetCurrent(comm->handle.context);
  comm_spoil(comm, join(comm));
  LOCK(&comm->lock);
  comm->joined = true;
  pthread_cond_broadcast(&comm->changed);
  for (;;) {
    AWAIT(comm, comm->to_launch || comm->ended);
    Job *job = comm->to_launch;
    if (!job) return NULL;
    pthread_mutex_unlock(&comm->lock);
    usleep(LAUNCH_DELAY_MICROSECONDS);
    launch(job);
    pthread_mutex_lock(&comm->lock);
    comm->to_launch = NULL;
  }
}

/* Under the lock. Only the caller who sets `ended` may go on to `release`. */
static void end(ncclComm_t comm, bool abort) {
  comm->ended = true;
  comm->aborted = abort;
  if (abort) mesh_interrupt(comm->mesh);
  pthread_cond_broadcast(&comm->changed);
  AWAIT(comm, !comm->unfinished);
}

static void free_mesh(Mesh *mesh) {
  mesh_close(mesh);
  free(mesh);
}

static void release(ncclComm_t comm) {
  pthread_join(comm->thread, NULL);
  free_mesh(comm->mesh);
  double_retire(comm);
}

/* Another thread may abort the communicator meanwhile. */
static ncclResult_t await_join(ncclComm_t *out, ncclComm_t comm) {
  ncclResult_t error;
  {
    LOCK(&comm->lock);
    AWAIT(comm, comm->joined);
    if (!(error = recall_error(comm))) return ncclSuccess;
    *out = NULL;
    if (comm->ended) return error;
    end(comm, true);
  }
  release(comm);
  return error;
}

static bool is_blocking(const ncclConfig_t *config) {
  const char *forced = getenv("NCCL_COMM_BLOCKING") ?: "";
  if (!strcmp(forced, "0") || !strcmp(forced, "1")) return *forced == '1';
  return !config || config->blocking;
}

/* A caller's config may be shorter than the header's, so nothing after `blocking` is read. */
static bool is_valid(const ncclConfig_t *config) {
  return config->size >= offsetof(ncclConfig_t, blocking) + sizeof config->blocking &&
         config->magic == (ncclConfig_t)NCCL_CONFIG_INITIALIZER.magic &&
         config->version >= OLDEST_CONFIG &&
         (config->blocking == 0 || config->blocking == 1 ||
          config->blocking == NCCL_CONFIG_UNDEF_INT);
}

static const char ID_MARK[] = "a unique id of the libnccl test double";

static ncclResult_t init(const char *call, ncclComm_t *out, int ranks, ncclUniqueId id, int rank,
                         const ncclConfig_t *config) {
  *out = NULL;
  TRY(usage(double_need_context(call)));
  if (rank < 0 || rank >= ranks) return VIOLATION(call, "%d is not one of %d ranks", rank, ranks);
  if (config && !is_valid(config)) return VIOLATION(call, "the config is malformed");
  if (memcmp(id.internal, ID_MARK, sizeof ID_MARK))
    return VIOLATION(call, "the id did not come from ncclGetUniqueId");
  Injection injection = injection_for(call, rank);
  if (injection == INJECT_ERROR) return injected_failure(call);
  Mesh *mesh = double_calloc(sizeof *mesh);
  int error = mesh_open(mesh, ranks, rank);
  if (error) {
    free_mesh(mesh);
    return fail(ncclSystemError, "cannot set up %d ranks: %s", ranks, strerror(error));
  }

  ncclComm_t comm = double_new_handle(COMM, sizeof *comm);
  memcpy(&comm->id, id.internal + sizeof ID_MARK, sizeof comm->id);
  snprintf(comm->seat.host, sizeof comm->seat.host, "%s", getenv("NCCL_HOSTID") ?: "");
  comm->seat.device = comm->handle.context->physical;
  comm->mesh = mesh;
  comm->rank = rank;
  comm->ranks = ranks;
  comm->blocking = is_blocking(config);
  comm->init_name = call;
  comm->init_injection = injection;
  comm->progress = comm->blocking ? CONFIRMED : UNPOLLED;
  pthread_mutex_init(&comm->lock, NULL);
  pthread_cond_init(&comm->changed, NULL);
  comm->out = out;
  *out = comm;
  comm->thread = double_start_thread(serve, comm);
  return comm->blocking ? await_join(out, comm) : ncclInProgress;
}

ncclResult_t ncclGetVersion(int *version) {
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  TRY(inject_now(__func__, NO_RANK));
  *id = (ncclUniqueId){0};
  memcpy(id->internal, ID_MARK, sizeof ID_MARK);
  int error = mesh_new_id(id->internal + sizeof ID_MARK);
  return error ? fail(ncclSystemError, "no random bytes: %s", strerror(error)) : ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank) {
  return init(__func__, comm, ranks, id, rank, NULL);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
  return init(__func__, comm, ranks, id, rank, config);
}

/* Polling and ending. A watchdog thread may poll and abort, so those two need no context. */

/* The first poll never succeeds, so that a caller who polls only once is always caught. */
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
  TRY(usage(double_check_live(__func__, COMM, comm)));
  TRY(comm_spoil(comm, inject_now(__func__, comm->rank)));
  LOCK(&comm->lock);
  TRY(check_not_ended(__func__, comm));
  bool busy = comm->progress == UNPOLLED || !comm->joined || comm->to_launch;
  *state = comm->error ? recall_error(comm) : busy ? ncclInProgress : ncclSuccess;
  comm->progress = busy ? POLLED : CONFIRMED;
  return ncclSuccess;
}

/* Waits for the communicator's queued work. */
ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  if (!comm) return ncclSuccess;
  TRY(usage(double_check_handle(__func__, COMM, comm)));
  TRY(comm_spoil(comm, inject_now(__func__, comm->rank)));
  {
    LOCK(&comm->lock);
    TRY(check_not_ended(__func__, comm));
    if (comm->error) return VIOLATION(__func__, "only abort may follow an error (%s)", comm->why);
    TRY(check_confirmed(__func__, comm));
    end(comm, false);
  }
  release(comm);
  return ncclSuccess;
}

/* An injected error still releases the communicator, since a caller has nothing else to try. */
ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (!comm) return ncclSuccess;
  TRY(usage(double_check_live(__func__, COMM, comm)));
  ncclResult_t injected = inject_now(__func__, comm->rank);
  {
    LOCK(&comm->lock);
    TRY(check_not_ended(__func__, comm));
    end(comm, true);
  }
  release(comm);
  return injected;
}
