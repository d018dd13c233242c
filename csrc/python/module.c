/* torchframe._core: each subject adds its own types, methods and functions. */
#define TF_PY_DEFINE_NUMPY_API
#include "python/numpy_api.h"

#include "python/module.h"

/* In order: a subject may extend the types of those before it. */
static int (*const subjects[])(PyObject *module) = {
    // clang-format off: one a line
    tf_py_config_init,
    tf_py_switches_init,
    tf_py_temporal_init,
    tf_py_dtype_init,
    tf_py_table_init,
    tf_py_stand_ins_init,
    tf_py_column_init,
    tf_py_frame_init,
    tf_py_row_init,
    tf_py_iterator_init,
    tf_py_subset_init,
    tf_py_labels_init,
    tf_py_borrow_init,
    tf_py_buffers_init,
    tf_py_parts_init,
    tf_py_frame_parts_init,
    tf_py_lists_init,
    tf_py_blank_init,
    tf_py_csv_init,
    tf_py_capsules_init,
    tf_py_unicode_init,
    tf_py_kinds_init,
    tf_py_formulas_init,
    tf_py_guards_init,
    tf_py_hosts_init,
    tf_py_plan_init,
    tf_py_row_functions_init,
    tf_py_device_rows_init,
    tf_py_apply_run_init,
    tf_py_apply_split_init,
    tf_py_apply_box_init,
    tf_py_apply_interpret_init,
    tf_py_operators_init,
    tf_py_recipes_init,
    tf_py_groups_init,
    tf_py_relations_init,
    tf_py_tables_init,
    tf_py_features_init,
    tf_py_windows_init,
    tf_py_tensors_init,
    tf_py_dcor_init,
    tf_py_prof_init,
    // clang-format on
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "torchframe._core",
    .m_doc = "The C core of torchframe.",
    .m_size = -1,
};

PyMODINIT_FUNC PyInit__core(void) {
    if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    for (int i = 0; module && i < TF_COUNT_OF(subjects); i++)
        if (subjects[i](module) < 0)
            Py_CLEAR(module);
    return module;
}
