/* Reports as flat bytes. Every call takes one and few are read, so the objects are made later. */
#ifndef LINRAIL_PYTHON_SNAPSHOT_H
#define LINRAIL_PYTHON_SNAPSHOT_H

#define Py_LIMITED_API 0x030A0000
#include <Python.h>

/* Takes four addresses: of linrail_context_report, a context, a plan's function for its report, and
 * the plan. The last two may be None. Gives the warnings and the bytes. */
PyObject *take_snapshot(PyObject *module, PyObject *const *addresses, Py_ssize_t count);

/* Gives the tuple that `Contents` in _report.py names. */
PyObject *read_snapshot(PyObject *module, PyObject *bytes);

#endif
