/* The speed of light for (a + b) / 2: one unchecked loop a thread, into memory already touched. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_THREADS = 1024 };

typedef struct {
    const void *a, *b;
    double *out;
    int64_t start, end;
    bool integers;
} slice;

static void *average_slice(void *argument) {
    const slice s = *(slice *)argument;
    double *restrict out = s.out;
    if (s.integers)
        for (int64_t i = s.start; i < s.end; i++)
            out[i] = (double)(((const int64_t *)s.a)[i] + ((const int64_t *)s.b)[i]) / 2;
    else
        for (int64_t i = s.start; i < s.end; i++)
            out[i] = (((const double *)s.a)[i] + ((const double *)s.b)[i]) / 2;
    return NULL;
}

void average(const void *a, const void *b, double *out, int64_t n, int integers, int threads) {
    pthread_t workers[MOST_THREADS];
    slice slices[MOST_THREADS];
    for (int t = threads - 1; t >= 0; t--) {
        slices[t] = (slice){a, b, out, n * t / threads, n * (t + 1) / threads, integers};
        if (t > 0)
            pthread_create(&workers[t], NULL, average_slice, &slices[t]);
        else
            average_slice(&slices[t]);
    }
    for (int t = 1; t < threads; t++)
        pthread_join(workers[t], NULL);
}
