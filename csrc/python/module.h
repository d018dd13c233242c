/* Each subject's share of the module's set-up. They return 0, or -1 with an exception. */
#ifndef TF_PYTHON_MODULE_H
#define TF_PYTHON_MODULE_H

#include "python/binding.h"

int tf_py_config_init(PyObject *module);
int tf_py_switches_init(PyObject *module);
int tf_py_temporal_init(PyObject *module);
int tf_py_dtype_init(PyObject *module);
int tf_py_table_init(PyObject *module);
int tf_py_stand_ins_init(PyObject *module);
int tf_py_column_init(PyObject *module);
int tf_py_frame_init(PyObject *module);
int tf_py_row_init(PyObject *module);
int tf_py_iterator_init(PyObject *module);
int tf_py_subset_init(PyObject *module);
int tf_py_labels_init(PyObject *module);
int tf_py_borrow_init(PyObject *module);
int tf_py_buffers_init(PyObject *module);
int tf_py_parts_init(PyObject *module);
int tf_py_frame_parts_init(PyObject *module);
int tf_py_lists_init(PyObject *module);
int tf_py_blank_init(PyObject *module);
int tf_py_csv_init(PyObject *module);
int tf_py_capsules_init(PyObject *module);
int tf_py_unicode_init(PyObject *module);
int tf_py_kinds_init(PyObject *module);
int tf_py_formulas_init(PyObject *module);
int tf_py_guards_init(PyObject *module);
int tf_py_hosts_init(PyObject *module);
int tf_py_plan_init(PyObject *module);
int tf_py_row_functions_init(PyObject *module);
int tf_py_device_rows_init(PyObject *module);
int tf_py_apply_run_init(PyObject *module);
int tf_py_apply_split_init(PyObject *module);
int tf_py_apply_box_init(PyObject *module);
int tf_py_apply_interpret_init(PyObject *module);
int tf_py_operators_init(PyObject *module);
int tf_py_recipes_init(PyObject *module);
int tf_py_groups_init(PyObject *module);
int tf_py_relations_init(PyObject *module);
int tf_py_tables_init(PyObject *module);
int tf_py_features_init(PyObject *module);
int tf_py_windows_init(PyObject *module);
int tf_py_tensors_init(PyObject *module);
int tf_py_dcor_init(PyObject *module);
int tf_py_prof_init(PyObject *module);

#endif
