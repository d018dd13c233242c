/* The kernels for two samples on lines. See kernels.h for what each does. */
#ifndef TF_DCOR_SIMD_COUPLES_H
#define TF_DCOR_SIMD_COUPLES_H

#include "base/lookout.h"
#include "base/sum.h"
#include "dcor/simd/vector.h"

enum {
    WAYS = TF_SPLIT_WAYS / LANES, /* vectors, with a lane for each way */
    RUN = 64,                     /* couples added up plainly, before a compensated step */
};

/* Windows into this have ones in the lanes before, at or after a given one. */
static const _Alignas(64) double STEPS[] = {
    1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, /* before */
    0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, /* at */
    0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, /* after */
};

HELPER const double *lanes_before(int64_t lane) {
    return STEPS + 8 - lane;
}

HELPER const double *lane_at(int64_t lane) {
    return STEPS + 23 - lane;
}

HELPER const double *lanes_after(int64_t lane) {
    return STEPS + 39 - lane;
}

/* On the multipliers, which leaves the adders to `minimum`. */
HELPER vector add(vector a, vector b) {
    return multiply_add(a, splat(1), b);
}

/* A couple has a smaller x than all before it, so it adds x times Σ min(y, their y). */
KERNEL double leaf(const tf_couple *couples, int64_t count) {
    double xs[TF_LEAF_SIZE + 2 * LANES], ys[TF_LEAF_SIZE + 2 * LANES];
    for (int64_t i = 0; i < count; i++) {
        xs[i] = couples[i].x;
        ys[i] = couples[i].y;
    }
    UNROLLED for (int v = 0; v < 2; v++) {
        store(xs + count, v, splat(0));
        store(ys + count, v, splat(0));
    }
    vector total = {0};
    for (int64_t start = 0; start < count; start += INT64_C(2) * LANES) {
        vector y[2] = {load(ys + start, 0), load(ys + start, 1)}, sums[2][2] = {0};
        for (int64_t i = 0; i < start; i += 2) {
            UNROLLED for (int v = 0; v < 2; v++) {
                sums[v][0] = add(minimum(y[v], splat(ys[i])), sums[v][0]);
                sums[v][1] = add(minimum(y[v], splat(ys[i + 1])), sums[v][1]);
            }
        }
        UNROLLED for (int i = 0; i < LANES; i++) {
            vector first = splat(ys[start + i]), second = splat(ys[start + LANES + i]);
            vector after = load(lanes_after(i), 0);
            sums[0][i % 2] = multiply_add(minimum(y[0], first), after, sums[0][i % 2]);
            sums[1][0] = add(minimum(y[1], first), sums[1][0]);
            sums[1][1] = multiply_add(minimum(y[1], second), after, sums[1][1]);
        }
        UNROLLED for (int v = 0; v < 2; v++) {
            total = multiply_add(load(xs + start, v), sums[v][0] + sums[v][1], total);
        }
    }
    return sum_lanes(total);
}

/*
 * Here Σ min(y, their y) is y for each earlier couple that went an earlier way, and their own y
 * for those that went a later way. Each lane keeps that count and that sum for its way.
 */
KERNEL double split(const tf_couple *couples, int64_t count, int64_t first, int shift,
                    tf_couple *ways[TF_SPLIT_WAYS]) {
    vector larger[WAYS] = {0}, smaller[WAYS] = {0}, lost[WAYS] = {0};
    tf_sum total = {0};
    for (int64_t start = 0; start < count; start += RUN) {
        if (TF_UNLIKELY(start % TF_STRETCH >= TF_STRETCH - RUN) && tf_lookout_stops_task())
            break;
        vector recent[WAYS] = {0}, terms[WAYS] = {0};
        UNROLLED for (int v = 0; v < WAYS; v++) {
            recent[v] = lost[v];
        }
        for (int64_t i = start, end = tf_min(start + RUN, count); i < end; i++) {
            vector x = splat(couples[i].x), y = splat(couples[i].y);
            int64_t way = (couples[i].place - first) >> shift;
            *ways[way]++ = couples[i];
            UNROLLED for (int v = 0; v < WAYS; v++) {
                vector minima = multiply_add(y, larger[v], smaller[v]) + recent[v];
                terms[v] = multiply_add(x * load(lane_at(way), v), minima, terms[v]);
                larger[v] += load(lanes_after(way), v);
                recent[v] = multiply_add(y, load(lanes_before(way), v), recent[v]);
            }
        }
        UNROLLED for (int v = 0; v < WAYS; v++) {
            vector sum = smaller[v] + recent[v], taken = sum - smaller[v];
            lost[v] = (smaller[v] - (sum - taken)) + (recent[v] - taken);
            smaller[v] = sum;
            tf_sum_add(&total, sum_lanes(terms[v]));
        }
    }
    return tf_sum_value(total);
}

#endif
