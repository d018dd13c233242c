/* What the processor can do at best: square roots, and fused multiply-adds, from registers. */
#include <math.h>
#include <pthread.h>
#include <stdint.h>

#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

/* Enough independent chains to hide the latency. */
enum { VALUES = 12 * LANES, MOST_THREADS = 1024 };

typedef struct {
    int64_t steps;
    double seed, result;
} share;

static inline __attribute__((always_inline)) void iterate(share *self,
                                                          double step(double, double)) {
    double values[VALUES], seed = self->seed;
    for (int i = 0; i < VALUES; i++)
        values[i] = seed + i;
    for (int64_t left = self->steps; left > 0; left--) {
#pragma GCC unroll 12
        for (int chain = 0; chain < VALUES; chain += LANES) {
#pragma omp simd simdlen(LANES)
            for (int i = chain; i < chain + LANES; i++)
                values[i] = step(values[i], seed);
        }
    }
    for (int i = 0; i < VALUES; i++)
        self->result += values[i];
}

/* Without the sum, the values would settle at 1, whose root some processors take sooner. */
static double root(double value, double seed) {
    return sqrt(value + seed);
}

static double multiply_add(double value, double seed) {
    return fma(value, seed, seed);
}

static void *take_roots(void *self) {
    iterate(self, root);
    return NULL;
}

static void *multiply_and_add(void *self) {
    iterate(self, multiply_add);
    return NULL;
}

static double run(void *work(void *), int64_t count, int n_threads) {
    pthread_t threads[MOST_THREADS];
    share shares[MOST_THREADS];
    for (int t = 0; t < n_threads; t++)
        shares[t] = (share){count / VALUES / n_threads, 0.7, 0};
    for (int t = 1; t < n_threads; t++)
        pthread_create(&threads[t], NULL, work, &shares[t]);
    work(&shares[0]);
    for (int t = 1; t < n_threads; t++)
        pthread_join(threads[t], NULL);
    return shares[0].result;
}

double square_roots(int64_t count, int n_threads) {
    return run(take_roots, count, n_threads);
}

double multiply_adds(int64_t count, int n_threads) {
    return run(multiply_and_add, count, n_threads);
}
