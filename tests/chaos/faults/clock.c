/* Preloaded, this adds to the wall clock as many seconds as the file $CLOCK_STEP has bytes. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
    struct stat step;
    const char *path = getenv("CLOCK_STEP");
    int result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME && path && stat(path, &step) == 0) now->tv_sec += step.st_size;
    return result;
}

int gettimeofday(struct timeval *now, void *zone) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}
