/* A snapshot is one value: a tag, and then a number, or a length and as many bytes or values. */
#include "snapshot.h"

#include <stdbool.h>
#include <string.h>

#include <linrail/linrail.h>

typedef enum tag {
    NOTHING,
    INTEGER,
    REAL,
    TEXT,
    TUPLE
} tag;

enum {
    USUAL_BYTES = 4096
};

/* Counts what does not fit, as snprintf does. */
typedef struct writer {
    char *bytes;
    size_t capacity;
    size_t length;
} writer;

static inline void put(writer *to, const void *from, size_t length) {
    if (to->length + length <= to->capacity)
        memcpy(to->bytes + to->length, from, length);
    to->length += length;
}

static void put_tagged(writer *to, char kind, int64_t number) {
    put(to, &kind, sizeof kind);
    put(to, &number, sizeof number);
}

static void put_real(writer *to, double real) {
    int64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    put_tagged(to, REAL, bits);
}

static void put_text(writer *to, const char *text) {
    size_t length = text ? strlen(text) : 0;
    put_tagged(to, text ? TEXT : NOTHING, (int64_t)length);
    if (text)
        put(to, text, length);
}

static void put_stages(writer *to, const linrail_report *report) {
    for (int32_t position = 0; position < report->stage_count; position++) {
        const linrail_stage *stage = report->stages[position];
        put_tagged(to, TUPLE, 6);
        put_text(to, stage->name);
        put_text(to, stage->device);
        put_real(to, stage->seconds);
        put_real(to, stage->flops);
        put_tagged(to, INTEGER, stage->bytes_to_device);
        put_tagged(to, INTEGER, stage->bytes_to_host);
    }
}

static void put_figures(writer *to, const linrail_figure *const *figures, int32_t count) {
    put_tagged(to, TUPLE, count);
    for (int32_t position = 0; position < count; position++) {
        const linrail_figure *figure = figures[position];
        put_tagged(to, TUPLE, 2);
        put_text(to, figure->name);
        if (figure->kind == LINRAIL_FIGURE_GROUP)
            put_figures(to, figure->members, figure->member_count);
        else if (figure->kind == LINRAIL_FIGURE_INTEGER)
            put_tagged(to, INTEGER, figure->integer);
        else if (figure->kind == LINRAIL_FIGURE_REAL)
            put_real(to, figure->real);
        else
            put_text(to, figure->kind == LINRAIL_FIGURE_TEXT ? figure->text : NULL);
    }
}

/* Of `earlier`, only the stages are kept. */
static void put_reports(writer *to, const linrail_report *earlier, const linrail_report *report) {
    put_tagged(to, TUPLE, 9);
    put_tagged(to, TUPLE, earlier->stage_count + report->stage_count);
    put_stages(to, earlier);
    put_stages(to, report);
    put_figures(to, report->figures, report->figure_count);
    put_tagged(to, INTEGER, report->status);
    put_text(to, report->message);
    put_text(to, report->device);
    put_text(to, report->device_reason);
    put_text(to, report->precision);
    put_tagged(to, INTEGER, report->peak_host_bytes);
    put_tagged(to, INTEGER, report->peak_device_bytes);
}

static PyObject *flatten(const linrail_report *earlier, const linrail_report *report) {
    char usual[USUAL_BYTES];
    writer to = {usual, sizeof usual, 0};
    put_reports(&to, earlier, report);
    bool fits = to.length <= to.capacity;
    PyObject *bytes = PyBytes_FromStringAndSize(fits ? usual : NULL, (Py_ssize_t)to.length);
    if (bytes && !fits)
        put_reports(&(writer){PyBytes_AsString(bytes), to.length, 0}, earlier, report);
    return bytes;
}

/* A message may have been cut within a character. */
static PyObject *new_text(const char *text, size_t length) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace");
}

static PyObject *copy_warnings(const linrail_report *earlier, const linrail_report *report) {
    int32_t first = earlier->warning_count;
    int32_t count = first + report->warning_count;
    PyObject *tuple = PyTuple_New(count);
    for (int32_t position = 0; tuple && position < count; position++) {
        const char *text =
            position < first ? earlier->warnings[position] : report->warnings[position - first];
        PyObject *item = new_text(text, strlen(text));
        if (!item || PyTuple_SetItem(tuple, position, item) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static bool fetch_report(PyObject *function, PyObject *handle, linrail_report *report) {
    typedef linrail_status reporter(void *handle, linrail_report *report);
    reporter *fill = (reporter *)PyLong_AsVoidPtr(function);
    void *owner = handle == Py_None || !fill ? NULL : PyLong_AsVoidPtr(handle);
    if (PyErr_Occurred())
        return false;
    if (owner)
        fill(owner, report);
    return true;
}

PyObject *take_snapshot(PyObject *module, PyObject *const *addresses, Py_ssize_t count) {
    (void)module;
    if (count != 4)
        return PyErr_Format(PyExc_TypeError, "a snapshot takes four addresses");
    linrail_report of_context = {.struct_size = sizeof of_context};
    linrail_report other = {.struct_size = sizeof other};
    bool has_plan = addresses[3] != Py_None;
    if (!fetch_report(addresses[0], addresses[1], &of_context) ||
        (has_plan && !fetch_report(addresses[2], addresses[3], &other)))
        return NULL;
    const linrail_report *earlier = has_plan ? &of_context : &other;
    const linrail_report *report = has_plan ? &other : &of_context;
    return Py_BuildValue("(NN)", copy_warnings(earlier, report), flatten(earlier, report));
}

typedef struct reader {
    const char *next;
    const char *end;
} reader;

static PyObject *refuse_damaged(void) {
    return PyErr_Format(PyExc_ValueError, "the report is damaged");
}

static PyObject *read_value(reader *from);

static PyObject *read_tuple(reader *from, Py_ssize_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t position = 0; tuple && position < count; position++) {
        PyObject *item = read_value(from);
        if (!item || PyTuple_SetItem(tuple, position, item) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *read_value(reader *from) {
    union {
        int64_t integer;
        double real;
    } number;
    if (from->end - from->next <= (ptrdiff_t)sizeof number)
        return refuse_damaged();
    tag kind = (tag)*from->next;
    memcpy(&number, from->next + 1, sizeof number);
    from->next += 1 + sizeof number;
    if (kind == INTEGER)
        return PyLong_FromLongLong(number.integer);
    if (kind == REAL)
        return PyFloat_FromDouble(number.real);
    if (number.integer < 0 || number.integer > from->end - from->next)
        return refuse_damaged();
    if (kind == TUPLE)
        return read_tuple(from, (Py_ssize_t)number.integer);
    const char *text = from->next;
    from->next += number.integer;
    return kind == TEXT ? new_text(text, (size_t)number.integer) : Py_NewRef(Py_None);
}

PyObject *read_snapshot(PyObject *module, PyObject *bytes) {
    (void)module;
    char *start = NULL;
    Py_ssize_t length = 0;
    if (PyBytes_AsStringAndSize(bytes, &start, &length) != 0)
        return NULL;
    return read_value(&(reader){start, start + length});
}
