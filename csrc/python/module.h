/* Each subject's share of the module's set-up. They return 0, or -1 with an exception. */
#ifndef TF_PYTHON_MODULE_H
#define TF_PYTHON_MODULE_H

#include "python/binding.h"

int tf_py_config_init(PyObject *module);

#endif
