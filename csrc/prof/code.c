#include "prof/code.h"

#include "prof/map.h"

enum {
    MOST_PINS = 1 << 14, /* a script may make code without end */
    CHUNK = 4096,        /* bytes: the most of a name, and what is hashed of a line table */
    MOST_INSTRUCTIONS = 1 << 24,
};

static struct {
    tf_map pins;     /* by address */
    tf_map contents; /* by hash */
    bool met_stranger;
} known;

typedef struct {
    tf_spool_text text;
    char characters[CHUNK];
} text_copy;

/* A bytes object, read a chunk at a time. Past its end, or if it is gone, it gives zeros. */
typedef struct {
    const char *next;
    size_t left, at, size;
    tf_access access;
    uint8_t chunk[CHUNK];
} byte_reader;

/* Too large for the stack of a signal handler. */
static struct {
    text_copy name, file;
    byte_reader table;
} scratch;

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = 0;
        if (size - i >= 8)
            memcpy(&word, (const char *)bytes + i, 8);
        else
            memcpy(&word, (const char *)bytes + i, size - i);
        hash = tf_map_mix(hash, word);
    }
    return tf_map_mix(hash, size);
}

static bool copy_text(text_copy *copy, const PyObject *text, tf_access access) {
    PyASCIIObject head;
    if (!tf_peek(&head, text, sizeof head, access) || head.length < 0)
        return false;
    const void *data = head.state.ascii ? (const void *)((const PyASCIIObject *)text + 1)
                                        : (const void *)((const PyCompactUnicodeObject *)text + 1);
    if (!head.state.compact &&
        !tf_peek((void *)&data, (const void *)&((const PyUnicodeObject *)text)->data, sizeof data,
                 access))
        return false;
    uint32_t width = head.state.kind;
    if (width != 1 && width != 2 && width != 4)
        return false;
    copy->text = (tf_spool_text){(uint32_t)tf_min(head.length, CHUNK / width) * width, width};
    return tf_peek(copy->characters, data, copy->text.bytes, access);
}

static bool read_chunk(byte_reader *reader) {
    reader->at = 0;
    reader->size = reader->left < CHUNK ? reader->left : CHUNK;
    bool read = tf_peek(reader->chunk, reader->next, reader->size, reader->access);
    reader->next += reader->size;
    reader->left = read ? reader->left - reader->size : 0;
    reader->size = read ? reader->size : 0;
    return read;
}

static bool open_bytes(byte_reader *reader, const PyObject *bytes, tf_access access) {
    PyVarObject head;
    if (!tf_peek(&head, bytes, sizeof head, access) || head.ob_base.ob_type != &PyBytes_Type ||
        head.ob_size < 0)
        return false;
    reader->next = ((const PyBytesObject *)bytes)->ob_sval;
    reader->left = (size_t)head.ob_size;
    reader->access = access;
    return read_chunk(reader);
}

static unsigned next_byte(byte_reader *reader) {
    if (reader->at == reader->size && reader->left > 0)
        read_chunk(reader);
    return reader->at < reader->size ? reader->chunk[reader->at++] : 0;
}

/* Six bits to a byte, low bits first, with the sign in the lowest. */
static int32_t next_signed(byte_reader *reader) {
    uint32_t value = 0, byte = 64;
    for (int shift = 0; byte & 64 && shift < 30; shift += 6) {
        byte = next_byte(reader);
        value |= (byte & 63) << shift;
    }
    return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/*
 * CPython's location table, the same from 3.11 on. An entry starts with the one byte that has its
 * top bit set:  | 1 | form: 4 bits | instructions - 1: 3 bits |.  Forms 10 to 12 move down by 0 to
 * 2 lines, and 13 and 14 by a number that follows. Instructions without a line keep the last one.
 */
static void decode_lines(tf_function *function, byte_reader *table) {
    int64_t line = function->first_line;
    for (int32_t at = 0; at < function->n_instructions;) {
        unsigned first = 0;
        while (first < 128 && (table->at < table->size || table->left > 0))
            first = next_byte(table);
        int form = (int)(first >> 3 & 15);
        if (first >= 128 && form >= 10 && form <= 14)
            line += form <= 12 ? form - 10 : next_signed(table);
        for (unsigned left = (first & 7) + 1; left > 0 && at < function->n_instructions; left--)
            function->lines[at++] = line > 0 ? (int32_t)line : function->first_line;
    }
}

/* With the name and file in `scratch`. It is left for the caller to publish. */
static tf_function *reserve_function(int32_t n_instructions) {
    tf_spool_text name = scratch.name.text, file = scratch.file.text;
    size_t lines = (size_t)n_instructions * sizeof(int32_t);
    tf_function *function =
        tf_spool_reserve(TF_RECORD_FUNCTION, sizeof *function + lines + name.bytes + file.bytes);
    if (!function)
        return NULL;
    function->name = name;
    function->file = file;
    function->n_instructions = n_instructions;
    char *characters = (char *)function->lines + lines;
    memcpy(characters, scratch.name.characters, name.bytes);
    memcpy(characters + name.bytes, scratch.file.characters, file.bytes);
    return function;
}

static tf_ref publish_as(uint64_t hash) {
    tf_ref ref = tf_spool_publish();
    return tf_map_put(&known.contents, hash, ref) ? ref : 0;
}

static tf_ref by_contents(const void *address, tf_access access) {
    PyCodeObject code;
    if (!tf_peek(&code, address, offsetof(PyCodeObject, co_code_adaptive), access))
        return 0;
    Py_ssize_t size = code.ob_base.ob_size;
    if (code.ob_base.ob_base.ob_type != &PyCode_Type || Py_REFCNT((PyObject *)&code) == 0 ||
        size < 0 || size > MOST_INSTRUCTIONS ||
        !copy_text(&scratch.name, code.co_qualname, access) ||
        !copy_text(&scratch.file, code.co_filename, access) ||
        !open_bytes(&scratch.table, code.co_linetable, access))
        return 0;
    uint64_t hash = tf_map_mix((uint64_t)size << 32 | (uint32_t)code.co_firstlineno, 0);
    hash = hash_bytes(hash, scratch.name.characters, scratch.name.text.bytes);
    hash = hash_bytes(hash, scratch.file.characters, scratch.file.text.bytes);
    hash = hash_bytes(hash + scratch.table.left, scratch.table.chunk, scratch.table.size) | 1;
    tf_ref ref = (tf_ref)tf_map_get(&known.contents, hash);
    tf_function *function = ref ? NULL : reserve_function((int32_t)size);
    if (!function)
        return ref;
    function->first_line = code.co_firstlineno;
    function->first_traceable = code._co_firsttraceable;
    decode_lines(function, &scratch.table);
    return publish_as(hash);
}

tf_ref tf_code_function(const void *code, tf_access access) {
    tf_ref ref = (tf_ref)tf_map_get(&known.pins, (uintptr_t)code);
    if (ref)
        return ref;
    ref = by_contents(code, access);
    if (ref && known.pins.count < MOST_PINS) {
        known.met_stranger |= access == TF_ACCESS_PEEK;
        if (access == TF_ACCESS_GIL && tf_map_put(&known.pins, (uintptr_t)code, ref))
            Py_INCREF((PyObject *)code);
    }
    return ref;
}

tf_ref tf_code_builtin(const char *owner, const char *name) {
    uint64_t hash =
        hash_bytes(owner ? hash_bytes(0, owner, strlen(owner)) : 0, name, strlen(name)) | 1;
    tf_ref ref = (tf_ref)tf_map_get(&known.contents, hash);
    if (ref)
        return ref;
    int size = snprintf(scratch.name.characters, CHUNK, "%s%s%s", owner ? owner : "",
                        owner ? "." : "", name);
    scratch.name.text = (tf_spool_text){(uint32_t)tf_clamp(size, 0, CHUNK - 1), 0};
    scratch.file.text = (tf_spool_text){0};
    return reserve_function(0) ? publish_as(hash) : 0;
}

int64_t tf_code_pinned(void) {
    return (int64_t)known.pins.count;
}

bool tf_code_met_stranger(void) {
    bool met = known.met_stranger;
    known.met_stranger = false;
    return met;
}

void tf_code_forget(void) {
    tf_map pins = known.pins;
    known.pins = (tf_map){0};
    tf_map_clear(&known.contents);
    for (uint64_t slot = 0; slot < pins.capacity; slot++) {
        PyObject *code = NULL;
        memcpy((void *)&code, &pins.entries[slot].key, sizeof(uint64_t));
        Py_XDECREF(code);
    }
    tf_map_clear(&pins);
}
