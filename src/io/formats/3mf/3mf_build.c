/* Instantiates the objects of a 3MF package's build. */
#include "io/formats/3mf/3mf.h"

#ifdef BARY_HAVE_3MF

enum { MAX_NESTING_DEPTH = 256 };

typedef struct build_state {
    package_3mf *package;
    scene flattened;
    dynamic_array instances;
    size_t visit_count;
    bool keeps_auxiliary, omitted_auxiliary, omitted_beams;
    size_t unsupported_count;
    const resource *unsupported; /* the first object that was omitted for its kind of shape */
} build_state;

/* An object on the traversal stack. */
typedef struct stack_frame {
    resource *object;
    affine transform;
    const char *name; /* its own, or that of the nearest named ancestor */
    size_t next_component;
} stack_frame;

static bary_status add_mesh(build_state *state, const stack_frame *frame) {
    resource *object = frame->object;
    object->geometry = (scene_primitive){
        .positions =
            make_packed_array(object->positions.items, object->positions.count, 3, BARY_FLOAT64),
        .corners = make_packed_array(object->faces.items, 3 * object->faces.count, 1, BARY_UINT32),
        .material = NO_INDEX};
    object_instance added = {object, state->flattened.face_count,
                             affine_is_mirroring(&frame->transform)};
    TRY(bary_start_scene_part(&state->flattened, frame->name));
    TRY(bary_add_instance(&state->flattened, &object->geometry, &frame->transform, added.reversed));
    return check_allocation(state->package->model,
                            bary_dynarray_append(&state->instances, &added, 1));
}

static bary_status push_object(build_state *state, const object_reference *reference,
                               const stack_frame *parent, stack_frame *child) {
    TRY(bary_check_instance_count(&state->flattened, ++state->visit_count));
    resource *object = bary_3mf_find_resource(state->package, reference->object);
    if (!object || object->kind != RESOURCE_OBJECT)
        return FAIL_FORMAT(state->package->model,
                           "the build references object %d, which is not defined",
                           reference->object.number);
    *child = (stack_frame){object, affine_compose(&parent->transform, &reference->transform),
                           object->name ? object->name : parent->name, 0};
    bool is_modifier = object->is_modifier && parent->object && object->faces.count > 0;
    bool is_omitted =
        !state->keeps_auxiliary && (is_modifier || object->is_auxiliary || reference->is_auxiliary);
    state->omitted_auxiliary |= is_omitted || object->auxiliary_ends.count > 0;
    if (!is_omitted && object->unsupported_shape && state->unsupported_count++ == 0)
        state->unsupported = object;
    if (is_omitted || object->unsupported_shape) {
        child->next_component = object->components.count;
        return BARY_OK;
    }
    state->omitted_beams |= object->has_beams;
    return object->faces.count > 0 ? add_mesh(state, child) : BARY_OK;
}

static bary_status instantiate_item(build_state *state, const object_reference *item) {
    stack_frame stack[MAX_NESTING_DEPTH];
    TRY(push_object(state, item, &(stack_frame){.transform = IDENTITY, .name = ""}, &stack[0]));
    for (int depth = 0; depth >= 0;) {
        stack_frame *frame = &stack[depth];
        if (frame->next_component == frame->object->components.count) {
            depth--;
            continue;
        }
        if (++depth == MAX_NESTING_DEPTH)
            return FAIL_FORMAT(
                state->package->model,
                "object %d contains itself, or its nesting depth exceeds the limit of %d",
                frame->object->id.number, MAX_NESTING_DEPTH);
        TRY(push_object(state, dynarray_get(&frame->object->components, frame->next_component++),
                        frame, &stack[depth]));
    }
    return BARY_OK;
}

/* An omitted shape is an error if no other geometry remains. */
static bary_status report_omissions(const build_state *state) {
    builder *model = state->package->model;
    const resource *object = state->unsupported;
    if (object && state->flattened.face_count == 0)
        return FAIL_FORMAT(model, "object %d cannot be read: its shape is %s", object->id.number,
                           object->unsupported_shape);
    if (state->omitted_beams && state->flattened.face_count == 0)
        return FAIL_FORMAT(model, "has no faces, only beam lattices, which bary does not read");
    if (object)
        TRY(bary_warn(model, "omitted %zu of its objects, such as object %d, whose shape is %s",
                      state->unsupported_count, object->id.number, object->unsupported_shape));
    if (state->omitted_beams)
        TRY(bary_warn(model, "beam lattices are omitted"));
    if (state->omitted_auxiliary)
        TRY(bary_warn(model, "auxiliary volumes are omitted: supports, support enforcers and "
                             "blockers, modifiers, or negative volumes, which are not subtracted"));
    return BARY_OK;
}

static bary_status instantiate_items(build_state *state) {
    for (size_t i = 0; i < state->package->items.count; i++)
        TRY(instantiate_item(state, dynarray_get(&state->package->items, i)));
    return BARY_OK;
}

static bary_status build_mesh(build_state *state) {
    package_3mf *package = state->package;
    TRY(instantiate_items(state));
    /* Supports are also exported on their own, and are then the model. */
    if (state->flattened.face_count == 0 && state->omitted_auxiliary && !state->unsupported &&
        !state->omitted_beams) {
        state->keeps_auxiliary = true;
        state->omitted_auxiliary = false;
        state->visit_count = 0;
        TRY(instantiate_items(state));
    }
    TRY(report_omissions(state));
    TRY(bary_flatten_scene(&state->flattened));
    return bary_3mf_assign_properties(package, &state->instances);
}

bary_status bary_3mf_build(package_3mf *package) {
    build_state state = {.package = package,
                         .flattened = bary_init_scene(package->model),
                         .instances = DYNARRAY_OF(object_instance)};
    bary_status status = build_mesh(&state);
    bary_free_scene(&state.flattened);
    bary_dynarray_free(&state.instances);
    return status;
}

#endif
