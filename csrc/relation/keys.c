#include "relation/keys.h"

#include "base/cpu.h"

enum {
    LONGEST_TEXT = 16, /* bytes that make digits */
    MOST_DIGITS = 4,   /* of a key */
    DIGIT_COST = 1,    /* of a row */
};

/* What a digit's words were seen to be. All four only grow, from zero. */
typedef struct {
    uint64_t most, not_least, ones, zeros;
} extent;

typedef struct {
    _Atomic uint64_t most, not_least, ones, zeros;
} shared_extent;

typedef struct {
    tf_code code;
    shared_extent *extents;
    const tf_keys *keys;
    int64_t first_chunk;
} survey;

static void read_digit(const tf_digit *digit, const tf_column *column, tf_block block,
                       uint64_t *words) {
    if (digit->kind == TF_DIGIT_NULL) {
        memset(words, 0, (size_t)block.count * sizeof *words);
        tf_block_fill_nulls(column, block, 1, words);
    } else if (digit->kind == TF_DIGIT_ORDINAL) {
        tf_block_ordinals(column, block, 0, words);
    } else if (digit->kind == TF_DIGIT_SIZE) {
        tf_block_sizes(column, block, words);
    } else {
        tf_block_bytes(column, block, digit->kind == TF_DIGIT_HEAD ? 0 : 8, words);
    }
}

TF_INLINE void widen(extent *seen, const uint64_t *words, int64_t count) {
    uint64_t most = seen->most, least = ~seen->not_least, any = seen->ones, all = ~seen->zeros;
    uint64_t beyond = -(uint64_t)(least > most), span = most - least;
    for (int64_t i = 0; i < count; i++) {
        beyond |= -(uint64_t)(words[i] - least > span);
        any |= words[i];
        all &= words[i];
    }
    /* Each step of this waits for the last, but few blocks need it. */
    for (int64_t i = 0; beyond && i < count; i++) {
        most = words[i] > most ? words[i] : most;
        least = words[i] < least ? words[i] : least;
    }
    *seen = (extent){most, ~least, any, ~all};
}

TF_DISPATCH(widen_extent, widen, (extent * seen, const uint64_t *words, int64_t count),
            (seen, words, count))

static void raise_to(_Atomic uint64_t *shared, uint64_t value) {
    uint64_t seen = *shared;
    while (seen < value && !atomic_compare_exchange_weak(shared, &seen, value))
        continue;
}

static extent survey_digit(const survey *self, int64_t index, int64_t chunk) {
    const tf_digit *digit = &self->code.digits[index];
    const tf_column *column = self->keys->columns[digit->key];
    uint64_t words[TF_BLOCK];
    extent seen = {0};
    int64_t end = tf_chunk_end(chunk, self->keys->length);
    for (int64_t start = chunk * TF_CHUNK; start < end; start += TF_BLOCK) {
        tf_block block = tf_block_at(start, end);
        int64_t valid = 0;
        while (valid < block.count && !tf_column_is_valid(column, start + valid))
            valid++;
        if (valid == block.count)
            continue;
        read_digit(digit, column, block, words);
        tf_block_fill_nulls(column, block, words[valid], words);
        widen_extent(&seen, words, block.count);
    }
    return seen;
}

static void survey_chunk(void *context, int64_t task) {
    const survey *self = context;
    uint64_t longest = 0;
    /* Backwards, so that the size of a text is known before its bytes are read. */
    for (int64_t index = self->code.count - 1; index >= 0; index--) {
        tf_digit_kind kind = self->code.digits[index].kind;
        bool bytes = kind == TF_DIGIT_HEAD || kind == TF_DIGIT_TAIL;
        if (kind == TF_DIGIT_NULL || kind == TF_DIGIT_OPAQUE || (bytes && longest > LONGEST_TEXT))
            continue;
        extent seen = kind == TF_DIGIT_TAIL && longest <= 8
                          ? (extent){.not_least = UINT64_MAX, .zeros = UINT64_MAX}
                          : survey_digit(self, index, self->first_chunk + task);
        longest = kind == TF_DIGIT_SIZE ? seen.most : longest;
        shared_extent *all = &self->extents[index];
        raise_to(&all->most, seen.most);
        raise_to(&all->not_least, seen.not_least);
        all->ones |= seen.ones;
        all->zeros |= seen.zeros;
    }
}

static void add_digit(tf_code *code, int64_t key, tf_digit_kind kind) {
    bool flag = kind == TF_DIGIT_NULL;
    code->digits[code->count++] = (tf_digit){.key = key, .kind = kind, .most = flag, .bits = flag};
}

static void list_digits(tf_code *code, const tf_keys *keys, const tf_keys *others) {
    for (int64_t key = 0; key < keys->count; key++) {
        const tf_type *type = keys->columns[key]->type;
        if (type->id == TF_NULL)
            continue;
        if (keys->columns[key]->null_count || (others && others->columns[key]->null_count))
            add_digit(code, key, TF_DIGIT_NULL);
        if (tf_type_has_data(type->id)) {
            add_digit(code, key, TF_DIGIT_HEAD);
            add_digit(code, key, TF_DIGIT_TAIL);
            add_digit(code, key, TF_DIGIT_SIZE);
        } else {
            add_digit(code, key, tf_has_ordinals(type) ? TF_DIGIT_ORDINAL : TF_DIGIT_OPAQUE);
        }
    }
}

/* Sizes the digits to what has been seen so far. */
static void settle(const survey *self) {
    for (int64_t i = 0; i < self->code.count; i++) {
        tf_digit *digit = &self->code.digits[i];
        const shared_extent *seen = &self->extents[i];
        uint64_t varying = seen->ones & seen->zeros;
        if (seen->ones | seen->zeros) {
            digit->least = ~seen->not_least;
            digit->most = seen->most;
        }
        if (varying) {
            digit->shift = __builtin_ctzll(varying);
            digit->bits = tf_bit_length((digit->most - digit->least) >> digit->shift);
        }
        if (digit->kind == TF_DIGIT_SIZE && seen->most > LONGEST_TEXT)
            digit->kind = TF_DIGIT_OPAQUE;
    }
}

static void drop_idle_digits(tf_code *code, bool one_word) {
    int64_t kept = 0;
    for (int64_t i = 0; i < code->count; i++) {
        const tf_digit *digit = &code->digits[i];
        bool of_long_text = (digit->kind == TF_DIGIT_HEAD && digit[2].kind == TF_DIGIT_OPAQUE) ||
                            (digit->kind == TF_DIGIT_TAIL && digit[1].kind == TF_DIGIT_OPAQUE);
        bool checked = one_word && (digit->kind != TF_DIGIT_TAIL || digit[1].most > 8);
        if (digit->kind == TF_DIGIT_OPAQUE || ((digit->bits > 0 || checked) && !of_long_text))
            code->digits[kept++] = *digit;
    }
    code->count = kept;
}

static tf_status survey_all(survey *self, const tf_keys *others, bool one_word,
                            tf_progress *progress, tf_error *error) {
    double cost = (double)self->code.count * DIGIT_COST * TF_CHUNK;
    survey_chunk(self, 0);
    if (one_word) {
        settle(self);
        if (!tf_code_fits_word(self->code))
            return TF_OK;
    }
    self->first_chunk = 1;
    int64_t rest = tf_max(0, tf_pieces(self->keys->length, TF_CHUNK) - 1);
    TF_TRY(tf_progress_run(progress, survey_chunk, self, rest, cost, error));
    if (others) {
        self->keys = others;
        self->first_chunk = 0;
        int64_t n_chunks = tf_pieces(others->length, TF_CHUNK);
        TF_TRY(tf_progress_run(progress, survey_chunk, self, n_chunks, cost, error));
    }
    settle(self);
    return TF_OK;
}

tf_status tf_code_measure(tf_code *code, const tf_keys *keys, const tf_keys *others, bool one_word,
                          tf_progress *progress, tf_error *error) {
    *code = (tf_code){tf_alloc(MOST_DIGITS * keys->count + 1, sizeof(tf_digit), error), 0};
    if (!code->digits)
        return TF_MEMORY_ERROR;
    list_digits(code, keys, others);
    survey self = {*code, tf_alloc_zeroed(code->count + 1, sizeof(shared_extent), error), keys, 0};
    if (!self.extents)
        return TF_MEMORY_ERROR;
    tf_status status = survey_all(&self, others, one_word, progress, error);
    tf_free(self.extents);
    drop_idle_digits(code, one_word);
    return status;
}

bool tf_code_fits_word(tf_code code) {
    int64_t bits = 0;
    for (const tf_digit *digit = code.digits; digit < code.digits + code.count; digit++)
        bits += digit->kind == TF_DIGIT_OPAQUE ? 65 : digit->bits;
    return bits <= 64;
}

uint64_t tf_code_most(tf_code code) {
    uint64_t word = 0;
    for (const tf_digit *digit = code.digits; digit < code.digits + code.count; digit++)
        word = word << digit->bits % 64 | (digit->most - digit->least) >> digit->shift;
    return word;
}

TF_INLINE void append(const tf_digit *digit, const uint64_t *read, int64_t count,
                      uint64_t *restrict words, uint64_t *strays) {
    uint64_t least = digit->least, mask = tf_bits_low(digit->bits), span = digit->most - least;
    uint64_t beyond = 0, any = 0;
    uint64_t flip = digit->reversed ? mask : 0;
    int shift = digit->shift, room = digit->bits % 64; /* a digit of 64 bits follows only zeros */
    for (int64_t i = 0; i < count; i++) {
        uint64_t above = read[i] - least;
        words[i] = words[i] << room | ((above >> shift & mask) ^ flip);
        beyond |= -(uint64_t)(above > span);
        any |= above;
    }
    *strays |= beyond | (any & tf_bits_low(shift));
}

TF_DISPATCH(append_digit, append,
            (const tf_digit *digit, const uint64_t *read, int64_t count, uint64_t *words,
             uint64_t *strays),
            (digit, read, count, words, strays))

static bool pack(tf_code code, const tf_keys *keys, tf_block block, bool checking,
                 uint64_t *words) {
    uint64_t read[TF_BLOCK], strays = 0;
    memset(words, 0, (size_t)block.count * sizeof *words);
    for (const tf_digit *digit = code.digits; digit < code.digits + code.count; digit++) {
        if (digit->bits == 0 && !checking)
            continue;
        const tf_column *column = keys->columns[digit->key];
        read_digit(digit, column, block, read);
        if (digit->kind != TF_DIGIT_NULL)
            tf_block_fill_nulls(column, block, digit->least, read);
        append_digit(digit, read, block.count, words, &strays);
    }
    return strays == 0;
}

void tf_code_pack(tf_code code, const tf_keys *keys, tf_block block, uint64_t *words) {
    pack(code, keys, block, false, words);
}

bool tf_code_try_pack(tf_code code, const tf_keys *keys, tf_block block, uint64_t *words) {
    return pack(code, keys, block, true, words);
}
