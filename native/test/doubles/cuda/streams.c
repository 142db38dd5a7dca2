/*
 * Test double of libcuda: streams and events. Each stream has a thread, which runs its work in
 * order and a little late, so that a caller who does not wait reads stale data. As in CUDA, a call
 * that finds its stream's queue full blocks until there is room.
 */
#include <sys/prctl.h>

#include "driver.h"

enum { DELAY_MICROSECONDS = 30, QUEUE_DEPTH = 1024 };

/* The moment when a stream has finished so many pieces of work. With no stream, the past. */
typedef struct {
  CUstream stream;
  uint64_t count;
} Point;

typedef struct Work {
  struct Work *next;
  void (*run)(void *);
  void *argument;
  size_t waits;
  Point after[];
} Work;

struct CUstream_st {
  Handle handle;
  CUstream next_running;
  unsigned flags;
  bool destroyed;
  Work *first, **end;
  uint64_t queued, finished;
  pthread_cond_t has_work, has_finished;
};

struct CUevent_st {
  Handle handle;
  Point recorded;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUstream_st legacy_streams[MOST_DEVICES];
/* Those with a thread. A destroyed stream stays until its work is done. */
static CUstream running;
static size_t running_count;

static Point end_of(CUstream stream) { return (Point){stream, stream->queued}; }

static bool reached(Point point) { return !point.stream || point.stream->finished >= point.count; }

static void await(Point point) {
  while (!reached(point)) pthread_cond_wait(&point.stream->has_finished, &lock);
}

static void *serve(void *argument) {
  CUstream stream = argument;
  cuCtxSetCurrent(stream->handle.context);
  /* The default slack would more than double the delay. */
  prctl(PR_SET_TIMERSLACK, 1000);
  LOCK(&lock);
  for (;;) {
    while (!stream->first && !stream->destroyed) pthread_cond_wait(&stream->has_work, &lock);
    Work *work = stream->first;
    if (!work) break;
    if (!(stream->first = work->next)) stream->end = &stream->first;
    for (size_t i = 0; i < work->waits; i++) await(work->after[i]);
    pthread_mutex_unlock(&lock);
    if (work->run) {
      usleep(DELAY_MICROSECONDS);
      work->run(work->argument);
    }
    free(work);
    pthread_mutex_lock(&lock);
    stream->finished++;
    pthread_cond_broadcast(&stream->has_finished);
  }
  CUstream *link = &running;
  while (*link != stream) link = &(*link)->next_running;
  *link = stream->next_running;
  running_count--;
  return NULL;
}

static void start(CUstream stream) {
  stream->end = &stream->first;
  pthread_cond_init(&stream->has_work, NULL);
  pthread_cond_init(&stream->has_finished, NULL);
  stream->next_running = running;
  running = stream;
  running_count++;
  pthread_detach(double_start_thread(serve, stream));
}

/* Checks the handle, and replaces one that means the legacy default stream. */
static CUresult resolve(const char *call, CUstream *stream) {
  if (*stream && *stream != CU_STREAM_LEGACY) return double_check_handle(call, STREAM, *stream);
  TRY(double_need_context(call));
  *stream = &legacy_streams[double_context()->physical];
  if (!(*stream)->handle.context) {
    (*stream)->handle.context = double_context();
    start(*stream);
  }
  return CUDA_SUCCESS;
}

/* The legacy stream and the other blocking streams of its context wait for each other. */
static bool waits_implicitly(CUstream stream, CUstream other) {
  CUstream legacy = &legacy_streams[stream->handle.context->physical];
  return stream->handle.context == other->handle.context &&
         (stream == legacy) != (other == legacy) &&
         !((stream->flags | other->flags) & CU_STREAM_NON_BLOCKING);
}

static bool has_nothing_to_wait_for(CUstream stream, Point after) {
  if (!reached(end_of(stream)) || !reached(after)) return false;
  for (CUstream other = running; other; other = other->next_running)
    if (!reached(end_of(other)) && waits_implicitly(stream, other)) return false;
  return true;
}

static void append(CUstream stream, Point after, void (*run)(void *), void *argument) {
  if (!run && has_nothing_to_wait_for(stream, after)) return;
  while (stream->queued - stream->finished >= QUEUE_DEPTH)
    pthread_cond_wait(&stream->has_finished, &lock);
  Work *work = double_calloc(sizeof *work + (running_count + 1) * sizeof(Point));
  work->run = run;
  work->argument = argument;
  work->after[work->waits++] = after;
  for (CUstream other = running; other; other = other->next_running)
    if (waits_implicitly(stream, other)) work->after[work->waits++] = end_of(other);
  *stream->end = work;
  stream->end = &work->next;
  stream->queued++;
  pthread_cond_signal(&stream->has_work);
}

CUresult double_check_stream(const char *call, CUstream stream) {
  LOCK(&lock);
  return resolve(call, &stream);
}

CUresult double_enqueue(const char *call, CUstream stream, void (*run)(void *), void *argument) {
  LOCK(&lock);
  TRY(resolve(call, &stream));
  append(stream, (Point){0}, run, argument);
  return CUDA_SUCCESS;
}

void double_synchronize(CUcontext context) {
  LOCK(&lock);
  Point ends[running_count + 1];
  size_t count = 0;
  for (CUstream stream = running; stream; stream = stream->next_running)
    if (stream->handle.context == context) ends[count++] = end_of(stream);
  while (count) await(ends[--count]);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  TRY(double_need_context(__func__));
  if (flags & ~CU_STREAM_NON_BLOCKING) return double_violation(__func__, "unknown flags %u", flags);
  LOCK(&lock);
  *stream = double_new_handle(STREAM, sizeof **stream);
  (*stream)->flags = flags;
  start(*stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  LOCK(&lock);
  TRY(double_check_handle(__func__, STREAM, stream));
  double_retire(stream);
  stream->destroyed = true;
  pthread_cond_signal(&stream->has_work);
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  LOCK(&lock);
  TRY(resolve(__func__, &stream));
  return reached(end_of(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream) {
  LOCK(&lock);
  TRY(resolve(__func__, &stream));
  await(end_of(stream));
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  if (flags) return double_violation(__func__, "the double knows no flags");
  LOCK(&lock);
  TRY(resolve(__func__, &stream));
  TRY(double_check_handle(__func__, EVENT, event));
  append(stream, event->recorded, NULL, NULL);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  (void)flags;
  TRY(double_need_context(__func__));
  *event = double_new_handle(EVENT, sizeof **event);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) {
  TRY(double_check_handle(__func__, EVENT, event));
  double_retire(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  LOCK(&lock);
  TRY(resolve(__func__, &stream));
  TRY(double_check_handle(__func__, EVENT, event));
  append(stream, (Point){0}, NULL, NULL);
  event->recorded = end_of(stream);
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  LOCK(&lock);
  TRY(double_check_handle(__func__, EVENT, event));
  await(event->recorded);
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  LOCK(&lock);
  TRY(double_check_handle(__func__, EVENT, event));
  return reached(event->recorded) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
