/* What ctypes cannot do well: callbacks that lose no exception, and a quick copy of a report. */
#include "snapshot.h"

#include <stdarg.h>
#include <time.h>

#include <linrail/linrail.h>

/* The data of every callback. `Hook` in _structs.py mirrors it. */
typedef struct hook {
    PyObject *function; /* may be None */
    PyObject *failures; /* a list, which takes what the function or a signal handler raises */
    double interval;    /* the least time between two calls for progress */
    double due;
} hook;

static void keep_exception(const hook *self) {
    PyObject *type = NULL;
    PyObject *exception = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    if (PyList_Append(self->failures, exception) != 0)
        PyErr_Clear();
    Py_XDECREF(type);
    Py_XDECREF(exception);
    Py_XDECREF(traceback);
}

/* Runs any signal handlers and then the function. Returns nonzero if one of them raised. */
static int call_hook(const hook *self, const char *format, ...) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() == 0 && self->function != Py_None) {
        va_list values;
        va_start(values, format);
        PyObject *arguments = Py_VaBuildValue(format, values);
        va_end(values);
        if (arguments)
            Py_XDECREF(PyObject_CallObject(self->function, arguments));
        Py_XDECREF(arguments);
    }
    int failed = PyErr_Occurred() != NULL;
    if (failed)
        keep_exception(self);
    PyGILState_Release(state);
    return failed;
}

/* Taking the GIL from a busy thread costs milliseconds, so it is not done at every poll. */
static int on_progress(void *data, const char *stage, double fraction) {
    hook *self = data;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now < self->due)
        return 0;
    self->due = now + self->interval;
    return call_hook(self, "(sd)", stage, fraction);
}

static unsigned long long address_of(const void *pointer) {
    return (uintptr_t)pointer;
}

static int on_apply(void *data, const linrail_dense *x, const linrail_dense *y, void *stream) {
    return call_hook(data, "(KKK)", address_of(x->values), address_of(y->values),
                     address_of(stream));
}

static int on_read(void *data, int64_t first_row, linrail_chunk *chunk) {
    return call_hook(data, "(LK)", (long long)first_row, address_of(chunk));
}

static PyObject *callbacks(PyObject *module, PyObject *nothing) {
    (void)module;
    (void)nothing;
    return Py_BuildValue("(KKK)", (unsigned long long)(uintptr_t)on_progress,
                         (unsigned long long)(uintptr_t)on_apply,
                         (unsigned long long)(uintptr_t)on_read);
}

static PyMethodDef methods[] = {
    {"take_snapshot", (PyCFunction)(void (*)(void))take_snapshot, METH_FASTCALL,
     "The warnings and the flat contents of a context's and its plan's reports."},
    {"read_snapshot", read_snapshot, METH_O, "A snapshot's contents."},
    {"callbacks", callbacks, METH_NOARGS, "The addresses of the progress, apply and read hooks."},
    {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
