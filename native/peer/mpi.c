/*
 * Times MPI on float32 data, by the method and in the format of the Java benchmarks.
 * usage: mpi PEER WORK,WORK,... BYTES,BYTES,...
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 9, WARM_UP_BATCHES = 3 };
enum work { ALL_REDUCE, IN_PLACE, ALL_GATHER, REDUCE_SCATTER, BROADCAST, REDUCE, SEND_RECV, COPY };
static const char *const NAMES[] = {
    "all_reduce", "all_reduce_in_place", "all_gather", "reduce_scatter", "broadcast",
    "reduce",     "send_recv",           "copy"};
static int rank, ranks;

static void call(enum work work, float *in, float *out, int count) {
  MPI_Comm all = MPI_COMM_WORLD;
  int share = count / ranks;
  switch (work) {
    case ALL_REDUCE:
      MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, all);
      break;
    case IN_PLACE:
      MPI_Allreduce(MPI_IN_PLACE, out, count, MPI_FLOAT, MPI_SUM, all);
      break;
    case ALL_GATHER:
      MPI_Allgather(in, share, MPI_FLOAT, out, share, MPI_FLOAT, all);
      break;
    case REDUCE_SCATTER:
      MPI_Reduce_scatter_block(in, out, share, MPI_FLOAT, MPI_SUM, all);
      break;
    case BROADCAST:
      MPI_Bcast(out, count, MPI_FLOAT, 0, all);
      break;
    case REDUCE:
      MPI_Reduce(in, out, count, MPI_FLOAT, MPI_SUM, 0, all);
      break;
    case SEND_RECV:
      MPI_Sendrecv(in, count, MPI_FLOAT, (rank + 1) % ranks, 0, out, count, MPI_FLOAT,
                   (rank + ranks - 1) % ranks, 0, all, MPI_STATUS_IGNORE);
      break;
    case COPY:
      memcpy(out, in, count * sizeof *in);
      __asm__ volatile("" ::: "memory"); /* or the compiler would make only one of the copies */
  }
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double micros_per_call(enum work work, size_t bytes) {
  int count = bytes / sizeof(float);
  size_t pages = (bytes + 4095) / 4096 * 4096;
  float *in = aligned_alloc(4096, pages), *out = aligned_alloc(4096, pages);
  for (int i = 0; i < count; i++) in[i] = out[i] = rank + 1 + i % 1021;
  call(ALL_REDUCE, in, out, count);
  if (out[0] != ranks * (ranks + 1) / 2) MPI_Abort(MPI_COMM_WORLD, 1);

  int calls = bytes <= 4096 ? 500 : bytes <= 65536 ? 100 : bytes <= 1 << 20 ? 20 : 2;
  double batches[BATCHES];
  for (int batch = -WARM_UP_BATCHES; batch < BATCHES; batch++) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < calls; i++) call(work, in, out, count);
    double micros = (MPI_Wtime() - start) * 1e6 / calls;
    MPI_Allreduce(&micros, &batches[batch < 0 ? 0 : batch], 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  free(in);
  free(out);
  qsort(batches, BATCHES, sizeof *batches, ascending);
  return batches[BATCHES / 2];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (char *name = strtok(argv[2], ","); name; name = strtok(NULL, ",")) {
    enum work work = 0;
    while (work < COPY && strcmp(name, NAMES[work]) != 0) work++;
    for (char *sizes = argv[3]; *sizes; sizes += *sizes == ',') {
      size_t bytes = strtoull(sizes, &sizes, 10);
      double micros = micros_per_call(work, bytes);
      if (rank == 0) {
        printf("{\"peer\":\"%s\",\"ranks\":%d,\"work\":\"%s\",\"bytes\":%zu,\"value\":%f}\n",
               argv[1], ranks, NAMES[work], bytes, micros);
      }
    }
  }
  MPI_Finalize();
}
