/* Merges several meshes into one. */
#include "call.h"

static void destroy_merged(PyObject *capsule) {
    bary_merged_destroy(PyCapsule_GetPointer(capsule, NULL));
}

/* Sets `call->result` to a dict of the mesh's fields. `texture_owner` keeps the textures alive. */
static void return_merged(native_call *call, bary_merged *merged, PyObject *texture_owner) {
    PyObject *owner = PyCapsule_New(merged, NULL, destroy_merged);
    if (!owner) {
        bary_merged_destroy(merged);
        return;
    }
    call->result = PyDict_New();
    bary_py_set_array_items(call->result, owner,
                            &(bary_model){.mesh = merged->mesh, .face_part = merged->face_part});
    bary_py_set_item(call->result, "materials",
                     bary_py_describe_materials(texture_owner, &merged->mesh));
    Py_DECREF(owner);
}

/* The arguments are a list of (mesh, pose or None), and the owner of their textures. */
NATIVE(merge, 2) {
    size_t count = (size_t)PyList_Size(args[0]);
    bary_mesh *meshes = PyMem_Calloc(count, sizeof *meshes);
    bary_instance *instances = PyMem_Calloc(count, sizeof *instances);
    if (!meshes || !instances)
        PyErr_NoMemory();
    for (size_t k = 0; k < count && meshes && instances && !PyErr_Occurred(); k++) {
        PyObject *entry = PyList_GetItem(args[0], (Py_ssize_t)k);
        meshes[k] = bary_py_read_mesh(call, PyTuple_GetItem(entry, 0));
        instances[k] = (bary_instance){
            &meshes[k], bary_py_get_data(call, PyTuple_GetItem(entry, 1), 16, sizeof(double))};
    }
    bary_merged *merged = NULL;
    bary_status status = RUN(bary_merge(call->context, instances, count, &merged));
    PyMem_Free(meshes);
    PyMem_Free(instances);
    if (merged)
        return_merged(call, merged, args[1]);
    return status;
}
