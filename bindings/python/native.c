/* What ctypes cannot do well: callbacks that lose no exception, and a quick copy of a report. */
#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <stdarg.h>
#include <string.h>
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

typedef PyObject *item_copier(const void *item);

static PyObject *copy_list(const void *list, int32_t count, item_copier *copy) {
    const void *const *items = list;
    PyObject *tuple = PyTuple_New(count);
    for (int32_t position = 0; tuple && position < count; position++) {
        PyObject *item = copy(items[position]);
        if (!item || PyTuple_SetItem(tuple, position, item) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* A message may have been cut within a character. */
static PyObject *copy_text(const void *text) {
    if (!text)
        return Py_BuildValue("");
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *copy_stage(const void *item) {
    const linrail_stage *stage = item;
    return Py_BuildValue("(ssddLL)", stage->name, stage->device, stage->seconds, stage->flops,
                         (long long)stage->bytes_to_device, (long long)stage->bytes_to_host);
}

static PyObject *copy_figure(const void *item) {
    const linrail_figure *figure = item;
    switch (figure->kind) {
    case LINRAIL_FIGURE_TEXT:
        return Py_BuildValue("(sN)", figure->name, copy_text(figure->text));
    case LINRAIL_FIGURE_INTEGER:
        return Py_BuildValue("(sL)", figure->name, (long long)figure->integer);
    case LINRAIL_FIGURE_REAL:
        return Py_BuildValue("(sd)", figure->name, figure->real);
    case LINRAIL_FIGURE_GROUP:
        return Py_BuildValue("(sN)", figure->name,
                             copy_list(figure->members, figure->member_count, copy_figure));
    default:
        return Py_BuildValue("(sO)", figure->name, Py_None);
    }
}

/* Takes the address of a linrail_report, and gives the tuple that `Report` reads. */
static PyObject *copy_report(PyObject *module, PyObject *address) {
    (void)module;
    const linrail_report *report = PyLong_AsVoidPtr(address);
    if (!report)
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "the report is NULL");
    return Py_BuildValue("(NNNiNzNzLL)",
                         copy_list(report->warnings, report->warning_count, copy_text),
                         copy_list(report->stages, report->stage_count, copy_stage),
                         copy_list(report->figures, report->figure_count, copy_figure),
                         report->status, copy_text(report->message), report->device,
                         copy_text(report->device_reason), report->precision,
                         (long long)report->peak_host_bytes, (long long)report->peak_device_bytes);
}

static PyObject *callbacks(PyObject *module, PyObject *nothing) {
    (void)module;
    (void)nothing;
    return Py_BuildValue("(KKK)", (unsigned long long)(uintptr_t)on_progress,
                         (unsigned long long)(uintptr_t)on_apply,
                         (unsigned long long)(uintptr_t)on_read);
}

static PyMethodDef methods[] = {
    {"copy_report", copy_report, METH_O, "A report's contents, from its address."},
    {"callbacks", callbacks, METH_NOARGS, "The addresses of the progress, apply and read hooks."},
    {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) {
    return PyModuleDef_Init(&definition);
}
