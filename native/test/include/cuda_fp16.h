/* Stands in for a header that the real nccl.h includes, and of which it uses nothing in C. */
