/* The entries of a space: quickly for the crowd, and carefully for far points. */
#include "dcor/space.h"

#include "base/sum.h"
#include "dcor/precomputed.h"

/* Of a pair: `outer` is the one with the larger radius. */
typedef struct {
    int64_t outer, inner;
    double r_outer, r_inner;
} pair;

/* (r_outer (1 + growth) ** root) ** exponent - r_outer ** exponent - r_inner ** exponent */
static double from_growth(pair points, double growth, double root, double exponent) {
    return pow(points.r_outer, exponent) * expm1(exponent * root * log1p(growth)) -
           pow(points.r_inner, exponent);
}

static double from_distance(pair points, double distance, double exponent) {
    if (exponent == 1)
        return distance - points.r_outer - points.r_inner;
    return pow(distance, exponent) - pow(points.r_outer, exponent) - pow(points.r_inner, exponent);
}

static double given_entry(const tf_space *space, pair points) {
    double distance =
        ldexp(tf_precomputed_at(space, points.outer, points.inner), space->spread.scale);
    double excess = distance - points.r_outer; /* exact, if it matters */
    if (space->exponent == 1 || !(fabs(excess) < points.r_outer / 2))
        return from_distance(points, distance, space->exponent);
    return from_growth(points, excess / points.r_outer, 1, space->exponent);
}

static double coordinate(const tf_space *space, int64_t point, int64_t k) {
    return *tf_space_at(space, point, TF_STRIP_AXES + k);
}

/* From the centre, with what rounding lost. */
static tf_sum offset(const tf_space *space, int64_t point, int64_t k) {
    tf_sum difference = {coordinate(space, point, k), 0};
    tf_sum_add(&difference, -space->centre[k]);
    return difference;
}

/* x·y, even if they are at right angles. */
static double exact_dot(const tf_space *space, pair points) {
    tf_sum heads = {0};
    double tails = 0;
    for (int64_t k = 0; k < space->width; k++) {
        tf_sum x = offset(space, points.outer, k), y = offset(space, points.inner, k);
        double product = x.rounded * y.rounded;
        tf_sum_add(&heads, product);
        tf_sum_add(&heads, fma(x.rounded, y.rounded, -product));
        tails += x.rounded * y.lost + x.lost * y.rounded + x.lost * y.lost;
    }
    return tf_sum_value(heads) + tails;
}

/*
 * The square of y's distance from the line through x, even if that is nearly 0. It is the same
 * for w = y - x y_m / x_m, where x_m is x's largest coordinate, and w lies well off that line.
 */
static double squared_miss(const tf_space *space, pair points, int64_t m) {
    double x_m = offset(space, points.outer, m).rounded,
           y_m = offset(space, points.inner, m).rounded;
    double squared = 0, along = 0;
    for (int64_t k = 0; k < space->width; k++) {
        double x = offset(space, points.outer, k).rounded,
               y = offset(space, points.inner, k).rounded;
        double product = x * y_m; /* Kahan's determinant */
        double w = (fma(x_m, y, -product) - fma(x, y_m, -product)) / x_m;
        squared += w * w;
        along += w * x;
    }
    return squared - along / points.r_outer * (along / points.r_outer);
}

static double point_entry(const tf_space *space, pair points) {
    double r = points.r_outer, s = points.r_inner;
    if (s == 0)
        return 0;
    if (space->exponent == 2)
        return -2 * exact_dot(space, points);
    double squared = 0, dot = 0, largest = 0;
    int64_t pivot = 0;
    for (int64_t k = 0; k < space->width; k++) {
        double outer = coordinate(space, points.outer, k),
               inner = coordinate(space, points.inner, k);
        double x = outer - space->centre[k];
        squared += (outer - inner) * (outer - inner);
        dot += x * (inner - space->centre[k]);
        pivot = fabs(x) > largest ? k : pivot;
        largest = fabs(x) > largest ? fabs(x) : largest;
    }
    if (space->exponent == 1) {
        /* (r + s)² - a² = 2 (r s + x·y), and (r s + x·y) (r s - x·y) = r² miss². */
        double excess = dot > -r * s / 2 ? r * s + dot
                                         : r * (squared_miss(space, points, pivot) / (s - dot / r));
        return -2 * excess / (r + s + sqrt(squared));
    }
    if (s > r / 4)
        return from_distance(points, sqrt(squared), space->exponent);
    return from_growth(points, (s * s - 2 * dot) / (r * r), 0.5, space->exponent);
}

double tf_space_entry(const tf_space *space, int64_t i, int64_t j) {
    double r_i = *tf_space_at(space, i, TF_STRIP_RADIUS);
    double r_j = *tf_space_at(space, j, TF_STRIP_RADIUS);
    pair points = r_i > r_j ? (pair){i, j, r_i, r_j} : (pair){j, i, r_j, r_i};
    double entry = space->width ? point_entry(space, points) : given_entry(space, points);
    return entry + *tf_space_at(space, i, TF_STRIP_LIFT) + *tf_space_at(space, j, TF_STRIP_LIFT);
}

static uint64_t far_points(const tf_space *space, int64_t block) {
    const double *radii = tf_space_block(space, block)[TF_STRIP_RADIUS].at;
    uint64_t far = 0;
    for (uint64_t i = 0; i < TF_BLOCK; i++)
        far |= (uint64_t)(radii[i] > space->far) << i;
    return far;
}

static void mend_far_entries(const tf_space *space, int64_t a, int64_t b, tf_tile *tile) {
    uint64_t far_rows = far_points(space, a), far_columns = far_points(space, b);
    uint64_t held = tf_bits_low(tf_space_held(space, b));
    for (int i = 0; (far_rows | far_columns) && i < tf_space_held(space, a); i++) {
        uint64_t columns = far_rows >> i & 1 ? held : far_columns;
        for (columns &= a == b ? ~tf_bits_low(i + 1) : held; columns;) {
            int j = tf_bits_pop(&columns);
            tile->rows[i].at[j] = tf_space_entry(space, a * TF_BLOCK + i, b * TF_BLOCK + j);
        }
    }
}

static void clear_unused(tf_tile *tile, bool diagonal, int held) {
    for (int i = 0; i < TF_BLOCK; i++) {
        int start = diagonal ? i + 1 : 0;
        for (int j = 0; j < TF_BLOCK; j++)
            tile->rows[i].at[j] = j >= start && j < held ? tile->rows[i].at[j] : 0;
    }
}

void tf_space_tile(const tf_space *space, int64_t a, int64_t b, tf_tile *tile) {
    const tf_dcor_kernels *kernels = space->kernels;
    const tf_strip *rows = tf_space_block(space, a), *columns = tf_space_block(space, b);
    const tf_strip *g_a = rows + TF_STRIP_G, *g_b = columns + TF_STRIP_G;
    if (space->width == 0) {
        tf_precomputed_tile(space, a, b, tile);
        kernels->powers(tile, space->exponent, g_a, g_b);
    } else if (space->exponent == 1 && space->fitted) { /* else roots are correctly rounded */
        kernels->lengths(tile, rows + TF_STRIP_AXES, columns + TF_STRIP_AXES, space->width, g_a,
                         g_b);
    } else {
        kernels->squares(tile, rows + TF_STRIP_AXES, columns + TF_STRIP_AXES, space->width);
        kernels->powers(tile, space->exponent / 2, g_a, g_b);
    }
    if (space->far < INFINITY)
        mend_far_entries(space, a, b, tile);
    if (a == b || tf_space_held(space, b) < TF_BLOCK)
        clear_unused(tile, a == b, tf_space_held(space, b));
}
