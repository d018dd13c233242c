/* NumPy's C API, set up once by module.c for every file that includes this. */
#ifndef TF_PYTHON_NUMPY_API_H
#define TF_PYTHON_NUMPY_API_H

#include "python/binding.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tf_py_numpy_api
#define PY_UFUNC_UNIQUE_SYMBOL tf_py_ufunc_api
#ifndef TF_PY_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#define NO_IMPORT_UFUNC
#endif

#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>
#include <numpy/ufuncobject.h>

#endif
