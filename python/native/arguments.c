/* Converts numbers, text and arrays from Python to C. */
#include "call.h"

#include <limits.h>
#include <string.h>

static bool is_absent(PyObject *object) {
    return object == Py_None || PyErr_Occurred();
}

PyObject *bary_py_get_item(PyObject *dict, const char *key) {
    PyObject *value = PyDict_GetItemString(dict, key);
    return value ? value : Py_None;
}

void bary_py_set_item(PyObject *dict, const char *key, PyObject *value) {
    if (value && !PyErr_Occurred())
        PyDict_SetItemString(dict, key, value);
    Py_XDECREF(value);
}

int bary_py_read_int(PyObject *number) {
    long value = is_absent(number) ? 0 : PyLong_AsLong(number);
    if (value < INT_MIN || value > INT_MAX)
        PyErr_Format(PyExc_ValueError, "%ld exceeds the limit of %d", value, INT_MAX);
    return PyErr_Occurred() ? 0 : (int)value;
}

double bary_py_read_double(PyObject *number) {
    return is_absent(number) ? 0 : PyFloat_AsDouble(number);
}

const char *bary_py_read_bytes(PyObject *bytes) {
    char *text = NULL;
    if (!is_absent(bytes))
        PyBytes_AsStringAndSize(bytes, &text, NULL); /* rejects an embedded NUL */
    return PyErr_Occurred() ? NULL : text;
}

const char *bary_py_read_path(native_call *call, PyObject *bytes) {
    return call->path = bary_py_read_bytes(bytes);
}

PyObject *bary_py_decode_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
}

static bool add_buffer_block(native_call *call) {
    buffer_block *added = PyMem_Calloc(1, sizeof *added);
    if (!added) {
        PyErr_NoMemory();
        return false;
    }
    added->previous = call->buffer_blocks;
    call->buffer_blocks = added;
    return true;
}

static const Py_buffer *acquire_buffer(native_call *call, PyObject *array, int flags) {
    if (is_absent(array) ||
        (call->buffer_blocks->count == BUFFERS_PER_BLOCK && !add_buffer_block(call)))
        return NULL;
    Py_buffer *buffer = &call->buffer_blocks->buffers[call->buffer_blocks->count];
    if (PyObject_GetBuffer(array, buffer, PyBUF_C_CONTIGUOUS | flags) != 0)
        return NULL;
    call->buffer_blocks->count++;
    return buffer;
}

void bary_py_release_buffers(native_call *call) {
    while (call->buffer_blocks) {
        buffer_block *last = call->buffer_blocks;
        while (last->count > 0)
            PyBuffer_Release(&last->buffers[--last->count]);
        call->buffer_blocks = last->previous;
        if (call->buffer_blocks)
            PyMem_Free(last);
    }
}

static bary_type get_buffer_type(const Py_buffer *buffer) {
    static const char *const codes[] = {"fd", "bhilq", "BHILQ"};
    static const int kind_by_type[] = {0, 0, 1, 2, 1, 2, 1, 2, 1, 2};
    char code = buffer->format[strspn(buffer->format, "@=<")];
    for (bary_type type = BARY_FLOAT32; type <= BARY_UINT64; type++)
        if (bary_type_size(type) == (size_t)buffer->itemsize &&
            strchr(codes[kind_by_type[type]], code == '?' ? 'B' : code))
            return type;
    PyErr_Format(PyExc_TypeError, "an array has the unknown format '%s'", buffer->format);
    return BARY_UINT8;
}

/* The product of the axes from `first` up to `end`. */
static int compute_extent(const Py_buffer *buffer, int first, int end) {
    Py_ssize_t product = 1;
    for (int axis = first; axis < end && axis < buffer->ndim; axis++)
        product *= buffer->shape[axis];
    if (product > INT_MAX)
        PyErr_Format(PyExc_ValueError, "an array's row exceeds the limit of %d values", INT_MAX);
    return (int)product;
}

bary_array bary_py_read_array(native_call *call, PyObject *array) {
    const Py_buffer *buffer = acquire_buffer(call, array, PyBUF_FORMAT);
    if (!buffer)
        return (bary_array){0};
    return (bary_array){buffer->buf, buffer->ndim > 0 ? (size_t)buffer->shape[0] : 1,
                        compute_extent(buffer, 1, INT_MAX), get_buffer_type(buffer), 0};
}

bary_image bary_py_read_image(native_call *call, PyObject *array) {
    const Py_buffer *buffer = acquire_buffer(call, array, PyBUF_FORMAT);
    if (!buffer)
        return (bary_image){0};
    return (bary_image){.pixels = buffer->buf,
                        .height = compute_extent(buffer, 0, 1),
                        .width = compute_extent(buffer, 1, 2),
                        .channels = compute_extent(buffer, 2, INT_MAX),
                        .type = get_buffer_type(buffer)};
}

void *bary_py_get_data(native_call *call, PyObject *array, size_t count, size_t size) {
    const Py_buffer *buffer = acquire_buffer(call, array, 0);
    if (buffer && (size_t)buffer->len != count * size) {
        PyErr_SetString(PyExc_ValueError, "an array changed its size during the call");
        return NULL;
    }
    return buffer ? buffer->buf : NULL;
}

void bary_py_copy_data(native_call *call, PyObject *array, void *numbers, size_t size) {
    const void *data = bary_py_get_data(call, array, 1, size);
    if (data)
        memcpy(numbers, data, size);
}

/* Returns whether every index fits in int32. The single pass is auto-vectorized. */
static bool narrow_indices(const uint64_t *wide, size_t count, uint64_t bias, int32_t *narrowed) {
    uint64_t combined_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = wide[i];
        combined_bits |= index + bias;
        narrowed[i] = (int32_t)index;
    }
    return combined_bits <= (bias ? UINT32_MAX : INT32_MAX);
}

NATIVE(narrow_indices, 2) {
    bary_array wide = bary_py_read_array(call, args[0]);
    size_t count = wide.count * (size_t)wide.width;
    const uint64_t *source = bary_py_get_data(call, args[0], count, sizeof *source);
    int32_t *destination = bary_py_get_data(call, args[1], count, sizeof *destination);
    if (bary_py_release_gil(call)) {
        bool fits = narrow_indices(source, count, wide.type == BARY_INT64 ? UINT64_C(1) << 31 : 0,
                                   destination);
        bary_py_acquire_gil(call, BARY_OK);
        call->result = PyBool_FromLong(fits);
    }
    return BARY_OK;
}

/* Whether a packed array overlaps any packed array in a tuple. Other items are skipped. This is
 * several times as fast as calling NumPy for each. */
NATIVE(overlaps_any, 2) {
    const Py_buffer *output = acquire_buffer(call, args[0], 0);
    bool overlaps = false;
    for (Py_ssize_t k = 0; output && !overlaps && k < PyTuple_Size(args[1]); k++) {
        PyObject *item = PyTuple_GetItem(args[1], k);
        const Py_buffer *input = PyObject_CheckBuffer(item) ? acquire_buffer(call, item, 0) : NULL;
        overlaps = input && (uintptr_t)input->buf < (uintptr_t)output->buf + (size_t)output->len &&
                   (uintptr_t)output->buf < (uintptr_t)input->buf + (size_t)input->len;
    }
    call->result = PyBool_FromLong(overlaps);
    return BARY_OK;
}
