/* Python's values as the machine's objects, and back. _core.KINDS lists the types in order. */
#ifndef TF_PYTHON_ROWS_KINDS_H
#define TF_PYTHON_ROWS_KINDS_H

#include "python/binding.h"
#include "vm/object.h"

/* The kind of a value that the machine cannot read. It may still have a family, and so be a key. */
enum { TF_PY_OTHER_KIND = -1 };

/*
 * Fills in the kind, the family, and the cell of anything but a container, for which it returns
 * true. A text is the str's own bytes, without slack. Runs no Python code and cannot fail.
 */
bool tf_py_object_read(PyObject *value, tf_object *object);

/* A value equal to a key. */
PyObject *tf_py_object_box(const tf_object *key);

#endif
