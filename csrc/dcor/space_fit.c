/* Scales a space by a power of two, finds its far points, and chooses g. */
#include "dcor/space.h"

#include "base/random.h"

#include <float.h>

enum {
    ROOM = 400,  /* distances within 2 ** ±ROOM can be squared, and summed n⁴ times over */
    FAR = 5,     /* a far point is 2 ** FAR times as far out as the crowd reaches */
    PROBES = 15, /* entries whose median the lift takes away */
};

/* Binary exponents of radii. */
typedef struct {
    int farthest, crowd;
} reach;

/*
 * The crowd is all but a few points. Among three far points, two are not opposite each other, and
 * their entry dwarfs any rounding; but when distances are squared, one for each axis may be at
 * right angles to the rest. Points at the centre are not counted.
 */
static reach measure_reach(const tf_space *space) {
    enum { BIAS = 1074, EXPONENTS = BIAS + 1025 };
    int64_t n = space->spread.n, square = space->exponent > 1.9 ? space->width : 0;
    int64_t few = tf_min(2 + (space->width ? square : 30), n / 2);
    int32_t counts[EXPONENTS] = {0};
    int top = -1;
    for (int64_t i = 0; i < n; i++) {
        double radius = *tf_space_at(space, i, TF_STRIP_RADIUS);
        if (radius > 0) {
            int bin = BIAS + (int)tf_min(ilogb(radius), 1024);
            counts[bin] += counts[bin] < INT32_MAX;
            top = bin > top ? bin : top;
        }
    }
    if (top < 0)
        return (reach){0, 0};
    int crowd = top;
    for (int bin = top; bin >= 0 && few >= 0; few -= counts[bin--])
        crowd = counts[bin] ? bin : crowd;
    return (reach){top - BIAS, crowd - BIAS};
}

/*
 * Off the diagonal, plain distances give the farthest point entries that depend on its direction
 * alone, to within the ratio of the radii. So it can be drawn in along its ray.
 */
static void draw_in_farthest(const tf_space *space) {
    int64_t farthest = 0;
    double second = 0, *first = tf_space_at(space, 0, TF_STRIP_RADIUS);
    for (int64_t i = 1; i < space->spread.n; i++) {
        double *radius = tf_space_at(space, i, TF_STRIP_RADIUS);
        second = fmax(second, fmin(*radius, *first));
        if (*radius > *first) {
            farthest = i;
            first = radius;
        }
    }
    if (second == 0 || isinf(*first) || *first * 0x1p-100 <= second)
        return;
    int shift = ilogb(second) + 100 - ilogb(*first);
    for (int64_t k = 0; k < space->width; k++) {
        double *value = tf_space_at(space, farthest, TF_STRIP_AXES + k);
        *value = space->centre[k] + ldexp(*value - space->centre[k], shift);
    }
    *first = ldexp(*first, shift);
}

/* The crowd's reach becomes about 1, unless the longest distance would then be too long. */
static void choose_scale(tf_space *space, double longest) {
    reach radii = measure_reach(space);
    int room = (int)(ROOM / fmax(space->exponent, 1));
    if (radii.farthest - radii.crowd > room && space->spread.unbiased && space->width &&
        space->exponent == 1) {
        draw_in_farthest(space);
        radii = measure_reach(space);
    }
    int64_t top = tf_max(radii.farthest, longest > 0 ? ilogb(longest) : radii.farthest);
    space->spread.scale = (int)tf_clamp(tf_min(-radii.crowd, room - top), -1000, 1000);
    space->overspread = top - radii.crowd > 2 * (int64_t)room;
}

typedef struct {
    const tf_space *space;
    double factor;
} scaler;

/* A constant axis may be out of all proportion to the others. It adds nothing, so it becomes 0. */
static double factor_for(const scaler *self, int64_t k) {
    return fabs(self->space->centre[k] * self->factor) > ldexp(1, ROOM + 60) ? 0 : self->factor;
}

static void scale_block(void *context, int64_t block) {
    const scaler *self = context;
    tf_strip *strips = tf_space_block(self->space, block), squares = {0};
    for (int64_t k = 0; k < self->space->width; k++) {
        double factor = factor_for(self, k), centre = self->space->centre[k] * factor;
        double *values = strips[TF_STRIP_AXES + k].at;
        for (int i = 0; i < TF_BLOCK; i++) {
            values[i] *= factor;
            squares.at[i] += (values[i] - centre) * (values[i] - centre);
        }
    }
    double *radii = strips[TF_STRIP_RADIUS].at;
    for (int i = 0; i < TF_BLOCK; i++)
        radii[i] = self->space->width ? sqrt(squares.at[i]) : radii[i] * self->factor;
}

static double typical_entry(const tf_space *space) {
    double entries[PROBES];
    tf_random random = {0};
    for (int probe = 0; probe < PROBES; probe++) {
        int64_t i = tf_random_below(&random, space->spread.n);
        int64_t j = tf_random_below(&random, space->spread.n - 1);
        double entry = j < i ? tf_space_entry(space, j, i) : tf_space_entry(space, i, j + 1);
        int place = probe;
        for (; place > 0 && entries[place - 1] > entry; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
    return entries[PROBES / 2];
}

static void choose_g(tf_space *space) {
    reach radii = measure_reach(space);
    if (radii.farthest > radii.crowd + FAR)
        space->far = ldexp(1, radii.crowd + FAR);
    double lift = -typical_entry(space) / 2, squares = 0;
    for (int64_t i = 0; i < space->spread.n; i++) {
        double radius = *tf_space_at(space, i, TF_STRIP_RADIUS);
        double g = space->exponent == 1 ? radius : pow(radius, space->exponent);
        *tf_space_at(space, i, TF_STRIP_G) = g - lift;
        *tf_space_at(space, i, TF_STRIP_LIFT) = lift;
        squares += radius > space->far ? 0 : g * g;
    }
    const double rounding = 8 * DBL_EPSILON; /* of an entry, as a share of g */
    space->noise = rounding * rounding * (double)space->spread.n * squares;
}

tf_status tf_space_fit(tf_space *space, bool unbiased, double longest, tf_progress *progress,
                       tf_error *error) {
    space->fitted = true;
    space->spread.unbiased = unbiased;
    choose_scale(space, longest);
    scaler self = {space, ldexp(1, space->spread.scale)};
    TF_TRY(tf_progress_run(progress, scale_block, &self, tf_space_blocks(space),
                           20 * (double)(space->width + 2), error));
    for (int64_t k = 0; k < space->width; k++)
        space->centre[k] *= factor_for(&self, k);
    choose_g(space);
    return TF_OK;
}
