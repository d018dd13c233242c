/*
 * Lends the interpreter's Unicode database to csrc/text.
 *
 * CPython exports its character classes, but from 3.13 not its case mappings nor what makes an
 * identifier. Those are learnt from the methods of str, when the compiler first needs them.
 */
#include "python/module.h"

#include "text/case.h"

static bool is_space(uint32_t point) {
    return Py_UNICODE_ISSPACE(point);
}

static bool is_printable(uint32_t point) {
    return Py_UNICODE_ISPRINTABLE(point);
}

static int decimal(uint32_t point) {
    return Py_UNICODE_TODECIMAL(point);
}

static unsigned case_of(uint32_t point) {
    return (Py_UNICODE_ISLOWER(point) ? TF_IS_LOWER : 0) |
           (Py_UNICODE_ISUPPER(point) ? TF_IS_UPPER : 0) |
           (Py_UNICODE_ISTITLE(point) ? TF_IS_TITLE : 0);
}

static unsigned classes(uint32_t point) {
    return case_of(point) | (Py_UNICODE_ISALPHA(point) ? TF_IS_ALPHA : 0) |
           (Py_UNICODE_ISDECIMAL(point) ? TF_IS_DECIMAL : 0) |
           (Py_UNICODE_ISDIGIT(point) ? TF_IS_DIGIT : 0) |
           (Py_UNICODE_ISNUMERIC(point) ? TF_IS_NUMERIC : 0) |
           (Py_UNICODE_ISSPACE(point) ? TF_IS_SPACE : 0) |
           (Py_UNICODE_ISLINEBREAK(point) ? TF_IS_LINE_BREAK : 0) |
           (Py_UNICODE_ISPRINTABLE(point) ? TF_IS_PRINTABLE : 0);
}

/* ---- Case ---- */

enum { CAPITAL_SIGMA = 0x3A3, SIGMA_PROBE = TF_CASE_MAPPINGS, N_ANSWERS };

/* The cased characters, and the punctuation and accents that Greek puts next to a sigma. */
static bool is_worth_learning(uint32_t point) {
    if (point < 0x400 || (point >= 0x2000 && point < 0x2070))
        return true;
    /* Asking is slow, so it skips ideographs, syllables, and what is private or unassigned. */
    bool caseless = (point >= 0x3400 && point < 0xA490) || (point >= 0xAC00 && point < 0xFB00);
    return !caseless && is_printable(point) && case_of(point);
}

/*
 * Each point followed by a NUL, which is neither cased nor ignorable, and so keeps them apart.
 * A probe puts a sigma after the point, and a letter before one that is uncased. The sigma then
 * lowers to its final form if the point is cased and not ignorable, or uncased and ignorable.
 */
static PyObject *question(const Py_UCS4 *points, int count, bool probe) {
    Py_UCS4 *all = PyMem_New(Py_UCS4, 4 * (size_t)count), *to = all;
    if (!all)
        return PyErr_NoMemory();
    for (int i = 0; i < count; i++) {
        if (probe && !case_of(points[i]))
            *to++ = 'a';
        *to++ = points[i];
        if (probe)
            *to++ = CAPITAL_SIGMA;
        *to++ = 0;
    }
    PyObject *text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, all, to - all);
    PyMem_Free(all);
    return text;
}

static bool learn_cases(const Py_UCS4 *points, int count, const char *answers[N_ANSWERS]) {
    for (int i = 0; i < count; i++) {
        tf_text pieces[N_ANSWERS];
        for (int k = 0; k < N_ANSWERS; k++) {
            pieces[k] = (tf_text){answers[k], (int64_t)strlen(answers[k])};
            answers[k] += pieces[k].size + 1;
        }
        bool is_final = strcmp(answers[SIGMA_PROBE] - sizeof "ς", "ς") == 0;
        if (!tf_case_learn(i + 1, points[i], pieces, is_final == !case_of(points[i])))
            return false;
    }
    return true;
}

/* load_cases() -> whether the mappings are of a kind that csrc/text can hold */
static PyObject *load_cases(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    static const char *const methods[N_ANSWERS] = {"lower", "upper", "title", "casefold", "lower"};
    PyObject *plain = NULL, *probes = NULL, *answers[N_ANSWERS] = {NULL}, *result = NULL;
    Py_UCS4 *points = PyMem_New(Py_UCS4, TF_CASE_MOST_LEARNT);
    if (!points)
        return PyErr_NoMemory();
    int count = 0;
    for (uint32_t point = 1; point < TF_UNICODE_TABULATED && count < TF_CASE_MOST_LEARNT; point++)
        if (is_worth_learning(point))
            points[count++] = point;

    plain = question(points, count, false);
    probes = plain ? question(points, count, true) : NULL;
    if (!probes)
        goto done;
    const char *encoded[N_ANSWERS];
    for (int k = 0; k < N_ANSWERS; k++) {
        answers[k] = PyObject_CallMethod(k == SIGMA_PROBE ? probes : plain, methods[k], NULL);
        encoded[k] = answers[k] ? PyUnicode_AsUTF8AndSize(answers[k], &(Py_ssize_t){0}) : NULL;
        if (!encoded[k])
            goto done;
    }
    result = PyBool_FromLong(count < TF_CASE_MOST_LEARNT && learn_cases(points, count, encoded));
done:
    for (int k = 0; k < N_ANSWERS; k++)
        Py_XDECREF(answers[k]);
    Py_XDECREF(probes);
    Py_XDECREF(plain);
    PyMem_Free(points);
    return result;
}

/* ---- Identifiers ---- */

/* 1, 0, or -1 with an exception. */
static int is_identifier(const Py_UCS4 *points, int count) {
    PyObject *text = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, points, count);
    int verdict = text ? PyUnicode_IsIdentifier(text) : -1;
    Py_XDECREF(text);
    return verdict;
}

static PyObject *load_identifiers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    for (uint32_t point = 0; point < TF_UNICODE_TABULATED; point++) {
        int later = is_identifier((Py_UCS4[]){'a', point}, 2);
        int first = later > 0 ? is_identifier(&point, 1) : later;
        if (first < 0)
            return NULL;
        tf_identifiers_learn(point, first, later);
    }
    Py_RETURN_NONE;
}

int tf_py_unicode_init(PyObject *module) {
    static PyMethodDef functions[] = {
        {"load_cases", load_cases, METH_NOARGS, NULL},
        {"load_identifiers", load_identifiers, METH_NOARGS, NULL},
        {0},
    };
    tf_unicode = (tf_unicode_database){is_space, is_printable, decimal, classes};
    return PyModule_AddFunctions(module, functions);
}
